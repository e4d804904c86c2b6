import { setImmediate as nextTurn } from 'node:timers/promises'

const SLICE_MS = 4

/** Visits each item, giving the event loop a turn now and then: this thread may be serving traffic too. */
export async function paced<T>(items: Iterable<T>, signal: AbortSignal, visit: (item: T) => void): Promise<void> {
  let until = performance.now() + SLICE_MS
  for (const item of items) {
    if (performance.now() > until) {
      await nextTurn()
      until = performance.now() + SLICE_MS
    }
    signal.throwIfAborted()
    visit(item)
  }
}
