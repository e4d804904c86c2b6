import { setMaxListeners } from 'node:events'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { Backoff } from '../../backoff.ts'

const AT_ONCE = 4
const FIRST_RETRY_MS = 200
const LAST_RETRY_MS = 30_000

interface Retry {
  readonly backoff: Backoff
  isWaiting: boolean
}

/** Works on a few keys at a time, never twice at once on one, and again later on any that is not done. */
export class WorkQueue {
  readonly #signal: AbortSignal
  readonly #work: (key: string) => Promise<boolean>
  readonly #waiting = new Set<string>()
  readonly #active = new Set<string>()
  readonly #retries = new Map<string, Retry>()

  /** `work` resolves to whether it is done, and never rejects. */
  constructor(signal: AbortSignal, work: (key: string) => Promise<boolean>) {
    // One of its own, as any number of keys may be waiting on it.
    this.#signal = AbortSignal.any([signal])
    setMaxListeners(0, this.#signal)
    this.#work = work
  }

  add(key: string): void {
    this.#waiting.add(key)
    this.#start()
  }

  #start(): void {
    for (const key of this.#waiting) {
      if (this.#signal.aborted || this.#active.size >= AT_ONCE) return
      if (!this.#active.has(key)) void this.#run(key)
    }
  }

  async #run(key: string): Promise<void> {
    this.#active.add(key)
    // Whatever added the key finishes first, and routing has its turn.
    await nextTurn()
    this.#waiting.delete(key)
    if (await this.#work(key)) this.#retries.delete(key)
    else void this.#retry(key)
    this.#active.delete(key)
    this.#start()
  }

  async #retry(key: string): Promise<void> {
    const retry = this.#retries.get(key) ?? { backoff: new Backoff(FIRST_RETRY_MS, LAST_RETRY_MS), isWaiting: false }
    this.#retries.set(key, retry)
    if (retry.isWaiting) return
    retry.isWaiting = true
    await retry.backoff.wait(this.#signal)
    retry.isWaiting = false
    this.add(key)
  }
}
