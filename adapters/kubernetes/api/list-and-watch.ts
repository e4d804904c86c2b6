import { Backoff } from '../../backoff.ts'
import { hasStatus } from './api-error.ts'
import type { Collection, WatchEvent } from './collection.ts'
import type { ApiObject } from './objects.ts'

/** A watch that ends sooner is not repeated at once. */
const STEADY_MS = 1000

export interface Follower {
  /** A list begins. It may never be committed, and then nothing that it visited counts. */
  listing(): { visit(object: ApiObject): void; commit(): void }
  take(event: WatchEvent): void
  /** A watch has opened, or has shown that it is alive. */
  contact(): void
  /** The server no longer has what was missed, so a list follows. This is routine. */
  expired(): void
  failed(error: unknown): void
}

/** Lists, then watches from there, and recovers from every failure. It ends only with the signal, and never rejects. */
export async function listAndWatch(collection: Collection, follower: Follower, signal: AbortSignal): Promise<void> {
  const backoff = new Backoff()
  let version: string | undefined
  while (!signal.aborted) {
    let openedAt: number | undefined
    let failure: unknown
    try {
      version ??= await list(collection, follower, signal)
      const opened = () => {
        openedAt = performance.now()
        follower.contact()
      }
      await collection.watch(version, signal, opened, (event) => {
        version = event.object.metadata.resourceVersion
        follower.take(event)
        follower.contact()
      })
    } catch (error) {
      if (signal.aborted) return
      failure = error
      // A server that was away may be back with a restored database, where a watch from our version would see nothing.
      if (openedAt === undefined || hasStatus(error, 410, 500, 504)) version = undefined
      if (hasStatus(error, 410)) follower.expired()
      else follower.failed(error)
    }
    if (openedAt !== undefined && performance.now() - openedAt >= STEADY_MS) backoff.reset()
    else await backoff.wait(signal, failure)
  }
}

async function list(collection: Collection, follower: Follower, signal: AbortSignal): Promise<string> {
  const { visit, commit } = follower.listing()
  const version = await collection.list(signal, visit)
  signal.throwIfAborted()
  commit()
  return version
}
