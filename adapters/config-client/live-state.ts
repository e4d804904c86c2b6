import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { Logger } from 'pino'
import { type Entry, type Head, inForce, type Snapshot } from '../../ingress/live/entry.ts'
import type { EntryChange } from '../../ingress/live/watch.ts'
import { put } from '../../ingress/maps.ts'
import type { Problem } from '../../ingress/problem.ts'
import { EntryPages, type Page } from './entry-pages.ts'

/** By id, each entry that is new or changed, and `undefined` for each that is gone. All of them are in force. */
export type EntryChanges = ReadonlyMap<string, Entry | undefined>

/** The method that is called next, with the same changes. */
export type Purpose = 'apply' | 'trial'

export interface Consumer {
  /** Fetches what these need, before they are applied or tried. They go ahead without it if that fails or drags on. */
  prepare?(changes: EntryChanges, purpose: Purpose): void | Promise<void>
  /** Serves these now, and returns the problems that they brought. */
  apply(changes: EntryChanges): readonly Problem[]
  /** Returns the problems that they would bring. */
  trial(changes: EntryChanges): readonly Problem[]
  /** For a consumer that passes changes on: resolves once those so far have arrived. */
  served?(): void | Promise<void>
}

/** The state at one moment. Later changes leave it as it is. */
export interface Capture {
  readonly head: Head
  readonly pages: readonly Page[]
}

/** Expiry goes by the wall clock, which can jump, so no timer is trusted for longer than this. */
const LONGEST_WAIT_MS = 10_000

/** Shorter than the silence that ends a watch. */
const LONGEST_PREPARATION_MS = 3000

/** A promise only if the consumer has had to prepare. */
export type Outcome = readonly Problem[] | Promise<readonly Problem[]>

/** A router's copy of the store. It keeps the consumer at what is in force, with or without the service. */
export class LiveState {
  readonly #consumer: Consumer
  readonly #log: Logger
  readonly #entries = new EntryPages()
  readonly #served = new Map<string, Entry>()
  /** The entries that have yet to expire. */
  readonly #expiries = new Map<string, number>()
  #head: Head | undefined
  #timer: NodeJS.Timeout | undefined
  #timerIsFor = Number.POSITIVE_INFINITY
  #preparing: Promise<unknown> | undefined
  #isClosed = false

  constructor(consumer: Consumer, log: Logger) {
    this.#consumer = consumer
    this.#log = log
  }

  get head(): Head | undefined {
    return this.#head
  }

  capture(): Capture | undefined {
    return this.#head && { head: this.#head, pages: this.#entries.pages() }
  }

  replace({ head, entries }: Snapshot): Outcome {
    return this.#change(head, () => {
      const kept = new Set(entries.map(({ id }) => id))
      const gone = this.#entries
        .pages()
        .flat()
        .filter(({ id }) => !kept.has(id))
      const changed = entries.filter((entry) => !isDeepStrictEqual(entry, this.#entries.get(entry.id)))
      return [...gone.map(({ id }) => ({ id, entry: null })), ...changed.map((entry) => ({ id: entry.id, entry }))]
    })
  }

  advance(head: Head, changes: readonly EntryChange[]): Outcome {
    return this.#change(head, () => changes)
  }

  trial(changes: readonly EntryChange[]): Outcome {
    if (this.#preparing) return this.#preparing.then(() => this.trial(changes))
    const differences = this.#differences(changes, Date.now())
    return this.#oncePrepared(differences, 'trial', () => this.#consumer.trial(differences))
  }

  close(): void {
    this.#isClosed = true
    clearTimeout(this.#timer)
  }

  /** The changes are worked out only when their turn has come. If the consumer throws, nothing has changed. */
  #change(head: Head | undefined, plan: () => readonly EntryChange[]): Outcome {
    if (this.#preparing) return this.#preparing.then(() => this.#change(head, plan))
    const changes = plan()
    const now = Date.now()
    const differences = this.#differences(changes, now)
    return this.#oncePrepared(differences, 'apply', () => {
      const problems = differences.size > 0 ? this.#consumer.apply(differences) : []
      this.#record(changes, differences, now)
      this.#head = head ?? this.#head
      return problems
    })
  }

  #oncePrepared(differences: EntryChanges, purpose: Purpose, act: () => readonly Problem[]): Outcome {
    const prepared = differences.size > 0 ? this.#consumer.prepare?.(differences, purpose) : undefined
    if (!prepared) return act()
    const outcome = Promise.race([prepared, sleep(LONGEST_PREPARATION_MS, undefined, { ref: false })])
      .catch((err) => this.#log.error({ err }, 'cannot fetch what a live change refers to'))
      .then(() => {
        this.#preparing = undefined
        return this.#isClosed ? [] : act()
      })
    this.#preparing = outcome.catch(() => {})
    return outcome
  }

  #differences(changes: readonly EntryChange[], now: number): EntryChanges {
    const next = changes.map(({ id, entry }) => [id, inForce(entry ?? undefined, now)] as const)
    return new Map(next.filter(([id, entry]) => !isDeepStrictEqual(entry, this.#served.get(id))))
  }

  #record(changes: readonly EntryChange[], differences: EntryChanges, now: number): void {
    for (const [id, entry] of differences) put(this.#served, id, entry)
    for (const { id, entry } of changes) {
      const expiry = entry?.expiresAt !== undefined && entry.expiresAt > now ? entry.expiresAt : undefined
      this.#entries.put(id, entry)
      put(this.#expiries, id, expiry)
      if (expiry !== undefined) this.#expireBy(expiry)
    }
  }

  #expireBy(time: number): void {
    if (time >= this.#timerIsFor || this.#isClosed) return
    this.#timerIsFor = time
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.#expire(), Math.min(Math.max(time - Date.now(), 0), LONGEST_WAIT_MS))
  }

  async #expire(): Promise<void> {
    this.#timerIsFor = Number.POSITIVE_INFINITY
    try {
      const outcome = this.#change(undefined, () => {
        const now = Date.now()
        const due = [...this.#expiries].filter(([, time]) => time <= now)
        return due.map(([id]) => ({ id, entry: this.#entries.get(id) ?? null }))
      })
      if (outcome instanceof Promise) await outcome
      this.#expireBy(this.#expiries.values().reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY))
    } catch (err) {
      this.#log.error({ err }, 'cannot expire a live object')
      this.#expireBy(Date.now() + LONGEST_WAIT_MS)
    }
  }
}
