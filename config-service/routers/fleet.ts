import { randomUUID } from 'node:crypto'
import { type Head, LIVE_FORMAT } from '../../ingress/live/entry.ts'
import type { EntryChange, RouterReport, WatchEvent } from '../../ingress/live/watch.ts'
import { formatProblem, type Problem } from '../../ingress/problem.ts'
import { type Store, StoreUnavailable } from '../stores/store.ts'
import { isController, type KnownRouter, Roster, serves } from './roster.ts'

export type Trial = Extract<WatchEvent, { type: 'trial' }>

/** What replicas tell each other. */
type News = Trial | { readonly type: 'opened' | 'reported' | 'closed'; readonly router: RouterReport }

export interface Answers {
  readonly routers: number
  readonly lagging: string[]
  readonly problems: Problem[]
}

/** The problems in a report if it answers a question, and otherwise nothing. */
type Question = (report: RouterReport) => readonly Problem[] | undefined

const MOST_PROBLEMS = 200

/** Nobody is waiting for the answers to a trial that is older than this. */
const STALE_TRIAL_MS = 2000

/** Knows the routers of all replicas, and waits for them. */
export class Fleet {
  readonly roster = new Roster()
  /** Passes a trial to the routers that watch this replica. */
  onTrial: (trial: Trial) => void = () => {}
  readonly #store: Store
  readonly #replica = randomUUID()
  readonly #polls = new Set<{ hear(router: RouterReport): void; end(): void }>()
  #isClosed = false

  constructor(store: Store) {
    this.#store = store
  }

  tell(news: News): void {
    if (this.#isClosed) return
    if (news.type !== 'trial' && news.type !== 'closed') this.roster.requireRoom(news.router.id)
    this.#take(news, 0)
    // Routers say it all again within seconds, and a trial that is lost shows as routers that lag.
    this.#store.publish(JSON.stringify({ version: LIVE_FORMAT, from: this.#replica, news })).catch((error: unknown) => {
      if (!(error instanceof StoreUnavailable)) throw error
    })
  }

  heard(message: string, millisecondsAgo: number): void {
    const { version, from, news } = JSON.parse(message)
    if (version === LIVE_FORMAT && from !== this.#replica) this.#take(news, millisecondsAgo)
  }

  /** With no timeout this only counts them. */
  async untilServed(head: Head, timeout: number | undefined): Promise<Answers> {
    if (timeout === undefined) return { routers: this.roster.connected().length, lagging: [], problems: [] }
    return this.#poll(timeout, (report) => {
      if (!serves(report, head)) return undefined
      return report.serving?.stamp === head.stamp && report.trial === undefined ? report.problems : []
    })
  }

  tryOut(changes: readonly EntryChange[], timeout: number): Promise<Answers> {
    const trial = randomUUID()
    const answers = this.#poll(timeout, (report) => (report.trial === trial ? report.problems : undefined))
    if (this.roster.withControllers().length > 0) this.tell({ type: 'trial', trial, changes })
    return answers
  }

  /** Ends every wait. The routers are not reported as gone, since they are about to move to another replica. */
  close(): void {
    this.#isClosed = true
    for (const poll of this.#polls) poll.end()
  }

  #take(news: News, age: number): void {
    if (news.type === 'trial') {
      if (age < STALE_TRIAL_MS) this.onTrial(news)
    } else if (['opened', 'reported', 'closed'].includes(news.type)) {
      this.roster[news.type](news.router, Date.now() - age)
      const reports = [news.router, ...this.roster.relayed(news.router, Date.now() - age)]
      for (const poll of this.#polls) for (const report of reports) poll.hear(report)
    }
  }

  /**
   * Waits for the routers that are connected now, until each has answered or gone. Controllers are waited for too,
   * as it is they who find the problems, but they are neither counted nor named.
   */
  #poll(timeout: number, question: Question): Promise<Answers> {
    const { promise, resolve } = Promise.withResolvers<Answers>()
    const asked = this.roster.withControllers()
    const awaited = new Map<string, KnownRouter>(asked.map((router) => [router.id, router]))
    const problems = new Map<string, Problem>()
    let routers = asked.filter((router) => !isController(router)).length
    const poll = {
      hear: (router: RouterReport): void => {
        if (isController(router)) {
          // Its routers go when it does, and its answer to a trial is theirs.
          for (const each of awaited.values()) if (each.via === router.id) poll.hear({ ...each, trial: router.trial })
        }
        if (!awaited.has(router.id)) return
        const answer = question(router)
        if (!answer && this.roster.isConnected(router.id)) return
        if (!answer && !isController(router)) routers--
        for (const problem of answer ?? []) problems.set(formatProblem(problem), problem)
        awaited.delete(router.id)
        if (awaited.size === 0) poll.end()
      },
      end: (): void => {
        clearTimeout(timer)
        this.#polls.delete(poll)
        const lagging = [...awaited.values()].flatMap((router) => (isController(router) ? [] : router.name)).sort()
        resolve({ routers, lagging, problems: [...problems.values()].slice(0, MOST_PROBLEMS) })
      },
    }
    const timer = setTimeout(poll.end, timeout)
    this.#polls.add(poll)
    for (const router of asked) poll.hear(router)
    if (awaited.size === 0 || this.#isClosed) poll.end()
    return promise
  }
}
