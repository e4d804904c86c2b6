import { setTimeout as sleep } from 'node:timers/promises'

const LONGEST_RETRY_AFTER_MS = 30_000

/** Waits that double, with jitter, so that replicas do not all return to a recovering server at once. */
export class Backoff {
  readonly #firstMs: number
  readonly #lastMs: number
  #nextMs: number

  constructor(firstMs = 100, lastMs = 5000) {
    this.#firstMs = firstMs
    this.#lastMs = lastMs
    this.#nextMs = firstMs
  }

  /** At least as long as the error's `retryAfterMs`. An abort ends the wait, and is no failure. */
  async wait(signal: AbortSignal, error?: unknown): Promise<void> {
    const asked = Math.min((error as { retryAfterMs?: number } | undefined)?.retryAfterMs || 0, LONGEST_RETRY_AFTER_MS)
    const delay = asked + this.#nextMs * (0.5 + Math.random() / 2)
    this.#nextMs = Math.min(this.#nextMs * 2, this.#lastMs)
    await sleep(delay, undefined, { signal }).catch(() => {})
  }

  reset(): void {
    this.#nextMs = this.#firstMs
  }
}
