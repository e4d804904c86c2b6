import { setImmediate } from 'node:timers/promises'
import { LIVE_FORMAT, type Snapshot } from '../../ingress/live/entry.ts'
import type { Page } from './entry-pages.ts'
import type { Capture } from './live-state.ts'

/** Keeps the last live state, for a start while the config service is down. It logs its failures, and never rejects. */
export interface StateStore {
  /** The last save did not succeed. */
  readonly failed: boolean
  load(): Promise<Snapshot | undefined>
  /** `current` is asked when the state's turn comes. The follower holds back its report a little for the result. */
  save(current: () => Capture | undefined): Promise<void>
  /** Finishes what has yet to be saved. */
  close(): Promise<void>
}

/** Requests are served between one batch and the next. */
const PAGES_PER_TURN = 4

const encodedPages = new WeakMap<Page, Buffer>()

/** A `Snapshot` as JSON, with an entry on each line. Only pages that are new since the last save cost anything. */
export async function encodeState({ head, pages }: Capture): Promise<Buffer[]> {
  const pieces: Buffer[] = []
  let encoded = 0
  for (const page of pages) {
    let bytes = encodedPages.get(page)
    if (!bytes) {
      if (++encoded % PAGES_PER_TURN === 0) await setImmediate()
      bytes = Buffer.from(page.map((entry) => `,\n${JSON.stringify(entry)}`).join(''))
      encodedPages.set(page, bytes)
    }
    pieces.push(pieces.length === 0 ? bytes.subarray(','.length) : bytes)
  }
  const opening = `{"version":${LIVE_FORMAT},"head":${JSON.stringify(head)},"entries":[`
  return [Buffer.from(opening), ...pieces, Buffer.from('\n]}\n')]
}
