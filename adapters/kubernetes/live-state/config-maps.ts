import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import type { Logger } from 'pino'
import type { Snapshot } from '../../../ingress/live/entry.ts'
import { Backoff } from '../../backoff.ts'
import type { Capture } from '../../config-client/live-state.ts'
import type { StateStore } from '../../config-client/state-store.ts'
import { ApiError, causeOf } from '../api/api-error.ts'
import type { ApiClient } from '../api/client.ts'
import { Unreadable } from './format.ts'
import { SavedState } from './saved-state.ts'

/** Changes that come sooner than this after a save wait for the next. */
const PAUSE_MS = 1000
const RETRY_MS = 2000

/** How long a start, or a stop, waits for the API server. */
const PATIENCE_MS = 5000

export interface LiveStateOptions {
  readonly namespace: string
  /** The root ConfigMap is this, with `-live-state` after it. */
  readonly name: string
  readonly log: Logger
}

/** The last live state, in ConfigMaps that any replica reads and only the leader writes. */
export class LiveStateMaps implements StateStore {
  readonly #saved: SavedState
  readonly #log: Logger
  readonly #closing = new AbortController()
  #current: () => Capture | undefined = () => undefined
  #term: AbortSignal | undefined
  #isStale = false
  #saving: Promise<void> | undefined
  #failure: string | undefined

  constructor(client: ApiClient, { namespace, name, log }: LiveStateOptions) {
    this.#saved = new SavedState(client, namespace, `${name}-live-state`)
    this.#log = log.child({ configMap: `${namespace}/${name}-live-state` })
  }

  get failed(): boolean {
    return this.#failure !== undefined
  }

  async load(): Promise<Snapshot | undefined> {
    const signal = AbortSignal.any([this.#closing.signal, AbortSignal.timeout(PATIENCE_MS)])
    const backoff = new Backoff(100, 1000)
    let failure: unknown
    while (!signal.aborted && !(failure instanceof Unreadable)) {
      try {
        return await this.#saved.read(signal)
      } catch (error) {
        failure = signal.aborted ? (failure ?? error) : error
        if (!(error instanceof Unreadable)) await backoff.wait(signal, error)
      }
    }
    if (!this.#closing.signal.aborted) this.#log.error({ cause: describe(failure) }, 'cannot use the saved live state')
    return undefined
  }

  /** Nothing waits for the API server, not even a report. */
  async save(current: () => Capture | undefined): Promise<void> {
    this.#current = current
    this.#saveSoon()
  }

  /** The last leader may have left the latest state unsaved. */
  lead(term: AbortSignal): void {
    this.#term = term
    this.#saveSoon()
  }

  async close(): Promise<void> {
    this.#closing.abort()
    await Promise.race([this.#saving, sleep(PATIENCE_MS, undefined, { ref: false })])
  }

  #saveSoon(): void {
    this.#isStale = true
    if (this.#closing.signal.aborted) return
    this.#saving ??= this.#keepSaving()
  }

  async #keepSaving(): Promise<void> {
    const { signal } = this.#closing
    // The change that set this off is on its way to the data planes first.
    await setImmediate()
    while (this.#isStale && this.#term?.aborted === false) {
      const isLast = signal.aborted
      await this.#saveNow(this.#term)
      if (isLast) break
      await sleep(this.failed ? RETRY_MS : PAUSE_MS, undefined, { signal }).catch(() => {})
    }
    if (this.#term?.aborted) this.#failure = undefined
    this.#saving = undefined
  }

  async #saveNow(term: AbortSignal): Promise<void> {
    this.#isStale = false
    const state = this.#current()
    if (!state) return
    try {
      await this.#saved.write(state, term)
      if (this.failed) this.#log.info('the live state is saved again')
      this.#failure = undefined
    } catch (error) {
      this.#isStale = true
      if (term.aborted) return
      const cause = describe(error)
      // A chunk's name, which a message may have, is never the same twice.
      const kind = error instanceof ApiError ? String(error.status) : cause
      if (kind !== this.#failure) this.#log.error({ cause }, 'cannot save the live state')
      this.#failure = kind
    }
  }
}

function describe(error: unknown): string {
  if (!(error instanceof Unreadable)) return causeOf(error)
  return `${error.message}. The ConfigMap is kept, and nothing is saved until you delete it`
}
