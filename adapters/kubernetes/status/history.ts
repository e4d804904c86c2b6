import { hash } from 'node:crypto'
import type { Status } from '../../../ingress/status/merge.ts'
import type { Observed } from '../cluster.ts'

const FIRST_REPEAT_MS = 500
const LAST_REPEAT_MS = 60_000
const TRUCE_MS = 5 * LAST_REPEAT_MS
const REPEATS_OF_A_FIGHT = 3

/** What the last writes to one object's status say of the next. */
export class History {
  #outdatedVersion: string | undefined
  #outcome: string | undefined
  #grounds: string | undefined
  #repeats = 0
  #writtenAt = 0

  get hasBecomeFight(): boolean {
    return this.#repeats === REPEATS_OF_A_FIGHT
  }

  isOutdated({ resourceVersion }: Observed): boolean {
    return resourceVersion === this.#outdatedVersion
  }

  /** Whether this is what the server made of that very write, as when an older CRD has no place for a field. */
  isOutcomeOf(status: Status, { resourceVersion }: Observed): boolean {
    return this.#outcome === digest([status, resourceVersion])
  }

  /** A second write on the same grounds undoes someone's change, and that may be a program which undoes ours at once. */
  waitBeforeRepeating(grounds: unknown): number {
    if (!this.#isRepeat(digest(grounds))) return 0
    return this.#writtenAt + Math.min(FIRST_REPEAT_MS * 2 ** this.#repeats, LAST_REPEAT_MS) - performance.now()
  }

  wrote({ resourceVersion }: Observed, newVersion: string, status: Status, grounds: unknown): void {
    const newGrounds = digest(grounds)
    this.#outdatedVersion = newVersion === resourceVersion ? undefined : resourceVersion
    this.#outcome = digest([status, newVersion])
    this.#repeats = this.#isRepeat(newGrounds) ? this.#repeats + 1 : 0
    this.#grounds = newGrounds
    this.#writtenAt = performance.now()
  }

  lostRace({ resourceVersion }: Observed): void {
    this.#outdatedVersion = resourceVersion
  }

  #isRepeat(grounds: string): boolean {
    return grounds === this.#grounds && performance.now() < this.#writtenAt + TRUCE_MS
  }
}

function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value), 'base64')
}
