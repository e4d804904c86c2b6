const SHORTEST_REST_MS = 2
const LONGEST_REST_MS = 100

/**
 * Runs some work at the end of the event loop's turn, once however often it was asked for. Work that took long is
 * followed by a rest as long, so a burst makes few runs and leaves time for traffic, while a lone request never waits.
 */
export class Pulse {
  readonly #work: () => void
  #isDue = false
  #isClosed = false
  #restUntil = 0
  #alarm: { readonly at: number; readonly timer: NodeJS.Timeout } | undefined

  constructor(work: () => void) {
    this.#work = work
  }

  soon(): void {
    if (this.#isDue || this.#isClosed) return
    this.#isDue = true
    const rest = this.#restUntil - performance.now()
    if (rest >= SHORTEST_REST_MS) setTimeout(() => this.#run(), rest)
    else setImmediate(() => this.#run())
  }

  /** Asks for a run at a time of `performance.now()`. Only the earliest is remembered, so the work must ask again. */
  at(time: number): void {
    if (this.#isClosed || (this.#alarm && this.#alarm.at <= time)) return
    clearTimeout(this.#alarm?.timer)
    const ring = (): void => {
      this.#alarm = undefined
      this.soon()
    }
    this.#alarm = { at: time, timer: setTimeout(ring, Math.max(time - performance.now(), 0)) }
  }

  close(): void {
    this.#isClosed = true
    clearTimeout(this.#alarm?.timer)
  }

  #run(): void {
    this.#isDue = false
    if (this.#isClosed) return
    const start = performance.now()
    this.#work()
    const end = performance.now()
    this.#restUntil = end + Math.min(end - start, LONGEST_REST_MS)
  }
}
