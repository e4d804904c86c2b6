import type { Position } from '../../ingress/live/entry.ts'
import { REPORT_MS, type RouterReport } from '../../ingress/live/watch.ts'
import { LIMITS } from '../limits.ts'
import { Refusal } from '../refusal.ts'
import { isLater } from '../state/doubt.ts'

const FORGET_MS = 4 * REPORT_MS

export interface Report extends RouterReport {
  /** The id of the controller that spoke for it. */
  readonly via?: string
}

export interface KnownRouter extends Report {
  readonly lastSeen: number
  /** Its watch has ended. It is remembered for a while, so that a report that was on its way cannot bring it back. */
  readonly isGone?: boolean
}

/** The routers of every replica, as far as this one has heard. Word of a router can come late and out of order. */
export class Roster {
  readonly #routers = new Map<string, KnownRouter>()

  connected(): KnownRouter[] {
    return this.withControllers().filter((router) => !isController(router))
  }

  withControllers(): KnownRouter[] {
    const oldest = Date.now() - FORGET_MS
    for (const { id, lastSeen } of this.#routers.values()) if (lastSeen < oldest) this.#routers.delete(id)
    return [...this.#routers.values()].filter(({ id }) => this.isConnected(id))
  }

  /** A controller's routers hear of changes only while it does. */
  isConnected(id: string): boolean {
    const known = this.#routers.get(id)
    if (!known || known.isGone) return false
    const controller = known.via === undefined ? known : this.#routers.get(known.via)
    return controller !== undefined && !controller.isGone
  }

  requireRoom(id: string): void {
    if (!this.#hasRoom(id)) this.withControllers()
    if (!this.#hasRoom(id)) throw new Refusal(429, `At most ${LIMITS.routers} routers can connect.`)
  }

  /** Takes in what a controller says of its routers, and returns that as their own reports. */
  relayed({ id: via, dtabNamespace, relayed = [] }: RouterReport, lastSeen: number): Report[] {
    return relayed.flatMap(({ gone, ...router }) => {
      if (!this.#hasRoom(router.id)) return []
      const report = { ...router, dtabNamespace, problems: [], via }
      this[gone ? 'closed' : 'reported'](report, lastSeen)
      return report
    })
  }

  opened(router: RouterReport, lastSeen: number): void {
    if (router.connection > (this.#routers.get(router.id)?.connection ?? -1)) this.reported(router, lastSeen)
  }

  reported(report: RouterReport, lastSeen: number): void {
    const known = this.#routers.get(report.id)
    if (known && report.connection < known.connection) return
    const same = known?.connection === report.connection ? known : undefined
    const isLate = same?.serving && (!report.serving || isLater(same.serving, report.serving))
    // A trial's problems are not those of what is served.
    const news = same && (isLate || report.trial !== undefined) ? same : report
    this.#routers.set(report.id, { ...news, isGone: same?.isGone, lastSeen })
  }

  closed(router: RouterReport, lastSeen: number): void {
    const known = this.#routers.get(router.id)
    if (!known || router.connection >= known.connection)
      this.#routers.set(router.id, { ...router, isGone: true, lastSeen })
  }

  #hasRoom(id: string): boolean {
    return this.#routers.has(id) || this.#routers.size < LIMITS.routers
  }
}

export function isController({ relayed }: RouterReport): boolean {
  return relayed !== undefined
}

/** A router that holds what a store has lost can have a higher number, but not a later time. */
export function serves({ serving }: RouterReport, head: Position): boolean {
  if (serving?.epoch !== head.epoch) return false
  return serving.stamp === head.stamp || (serving.revision > head.revision && serving.time >= head.time)
}
