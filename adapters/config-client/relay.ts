import type { Position } from '../../ingress/live/entry.ts'
import { REPORT_MS, type RelayedRouter } from '../../ingress/live/watch.ts'

/** The routers that a controller speaks for to the config service. */
export interface Relay {
  /** The tables that they are sent have this live revision from now on. */
  reached(position: Position): void
  routers(): Iterable<RelayedRouter>
  /** The one listener hears of each router that has come, moved on or gone. */
  listen(listener: (router: RelayedRouter) => void): void
}

/** With the longest names, so many still leave room for a report's problems. */
const PER_REPORT = 100

/** While the service is away. It forgets by itself a router that it hears no more of. */
const MOST_UNSENT = 10_000

/** What the service has yet to hear of a controller's routers: the last word on each. */
export class RelayedNews {
  readonly #relay: Relay
  readonly #unsent = new Map<string, RelayedRouter>()
  #repeatedAt = Number.NEGATIVE_INFINITY

  constructor(relay: Relay, onNews: () => void) {
    this.#relay = relay
    relay.listen((router) => {
      if (this.#unsent.size < MOST_UNSENT) this.#note(router)
      onNews()
    })
  }

  get isEmpty(): boolean {
    return this.#unsent.size === 0
  }

  /** Has every router reported again. */
  repeat(): void {
    this.#repeatedAt = performance.now()
    for (const router of this.#relay.routers()) this.#note(router)
  }

  take(): RelayedRouter[] {
    if (performance.now() - this.#repeatedAt > REPORT_MS) this.repeat()
    const routers = this.#unsent.values().take(PER_REPORT).toArray()
    for (const { id } of routers) this.#unsent.delete(id)
    return routers
  }

  /** A router's new stream can open before its old one is seen to end. */
  #note(router: RelayedRouter): void {
    if (router.connection >= (this.#unsent.get(router.id)?.connection ?? 0)) this.#unsent.set(router.id, router)
  }
}
