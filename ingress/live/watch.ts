// What the config service and the routers that follow it say to each other.

import type { Problem } from '../problem.ts'
import type { Entry, Head, Snapshot } from './entry.ts'

/** The service sends something at least this often, and a router gives up on a watch after three times as long. */
export const HEARTBEAT_MS = 2000

/** A router reports at least this often, and is forgotten after four times as long. */
export const REPORT_MS = 5000

export interface EntryChange {
  readonly id: string
  /** `null` removes it. */
  readonly entry: Entry | null
}

/** One line of `GET /v1/watch`. A reader skips a type that it does not know. */
export type WatchEvent =
  | ({ readonly type: 'snapshot' } & Snapshot)
  | { readonly type: 'revision'; readonly head: Head; readonly changes: readonly EntryChange[] }
  /** The watcher has all there is for it. If `head.doubt` is set, that may be a state that the store has lost. */
  | { readonly type: 'heartbeat'; readonly head: Head }
  /** A dry run. A router compiles it without serving it, and reports what it finds. */
  | { readonly type: 'trial'; readonly trial: string; readonly changes: readonly EntryChange[] }

/** The body of `POST /v1/routers`. */
export interface RouterReport {
  /** Random for each process, and never shown. */
  readonly id: string
  /** Counts this router's watches, so that a late word about an old one can be ignored. */
  readonly connection: number
  readonly name: string
  readonly dtabNamespace: string
  /** What it serves. Absent until it has any live state. */
  readonly serving?: Pick<Head, 'epoch' | 'revision' | 'stamp' | 'time'>
  /** The problems that the last revision brought, or that a trial would. */
  readonly problems: readonly Problem[]
  /** Set when this is the answer to a trial. */
  readonly trial?: string
  /** Set by a controller, which is not a router itself: news of some of the routers on its feed. */
  readonly relayed?: readonly RelayedRouter[]
}

/** A router that follows a controller. `connection` counts its streams, to whichever replica. */
export interface RelayedRouter extends Pick<RouterReport, 'id' | 'connection' | 'name' | 'serving'> {
  /** Its stream has ended. */
  readonly gone?: boolean
}
