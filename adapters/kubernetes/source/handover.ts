import { put } from '../../../ingress/maps.ts'
import type { Problem } from '../../../ingress/problem.ts'
import type { Resource } from '../../../ingress/resources/resource.ts'
import type { ClusterUpdate, Observed } from '../cluster.ts'
import type { Claim } from './holders.ts'
import type { Reading } from './read-object.ts'
import type { WatchedKind } from './watched-kinds.ts'

/** The newest version of an object, which the consumer does not have yet. */
export interface Pending {
  readonly reading: Reading | undefined
  readonly role?: WatchedKind['role']
  /** On the Secrets and ConfigMaps that it names. */
  readonly claim?: Claim
  /** By `performance.now()`. */
  readonly arrivedAt: number
}

/** What the consumer has been given, and what is still to give. */
export class Handover {
  readonly #pending = new Map<string, Pending>()
  readonly #given = new Map<string, Reading>()
  readonly #claims = new Map<string, Claim>()
  readonly #problems = new Map<string, readonly Problem[]>()
  #allProblems: readonly Problem[] | undefined

  get waiting(): number {
    return this.#pending.size
  }

  observed(id: string): Observed | undefined {
    return this.#given.get(id)?.observed
  }

  *observedIds(): Generator<string> {
    for (const [id, { observed }] of this.#given) if (observed) yield id
  }

  has(test: (pending: Pending) => boolean): boolean {
    return this.#pending.values().some(test)
  }

  offer(id: string, next: Pending): void {
    const superseded = this.#pending.get(id)
    // A change of status is no reason to begin a wait again.
    const isSame = superseded && superseded.reading?.resource === next.reading?.resource
    this.#pending.set(id, isSame ? { ...next, arrivedAt: superseded.arrivedAt } : next)
    superseded?.claim?.release()
  }

  /** Takes all that `mayGo`, which is asked only where routing would change. Undefined if that is no news. */
  take(mayGo: (pending: Pending) => boolean): ClusterUpdate | undefined {
    const changes = new Map<string, Resource | undefined>()
    const observed = new Set<string>()
    // Releasing a claim offers the removal of its holders, which this same loop then reaches.
    for (const [id, pending] of this.#pending) {
      const [before, after] = [this.#given.get(id), pending.reading]
      if (before?.resource !== after?.resource) {
        if (!mayGo(pending)) continue
        changes.set(id, after?.resource)
      }
      if (before?.observed !== after?.observed) observed.add(id)
      if (before?.problems !== after?.problems) this.#allProblems = undefined
      this.#pending.delete(id)
      this.#give(id, pending)
    }
    if (changes.size + observed.size === 0 && this.#allProblems) return undefined
    this.#allProblems ??= [...this.#problems.values()].flat()
    return { changes, problems: this.#allProblems, observed }
  }

  #give(id: string, { reading, claim }: Pending): void {
    const replaced = this.#claims.get(id)
    put(this.#given, id, reading)
    put(this.#problems, id, reading?.problems)
    put(this.#claims, id, claim)
    replaced?.release()
  }
}
