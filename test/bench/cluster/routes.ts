import { Agent } from 'node:http'
import { setTimeout as delay } from 'node:timers/promises'
import { call } from '../../cluster/rig.ts'
import type { Cluster } from '../../cluster/support/cluster.ts'
import { until } from '../../cluster/support/until.ts'
import type { Route } from '../load/workload.ts'
import { BACKEND_REF, httpRoute } from '../proxies/manifests.ts'
import { type ClusterRun, percentilesOf } from '../results.ts'

export const PORT = 8080

const COLLECTION = '/apis/gateway.networking.k8s.io/v1/namespaces/default/httproutes'
const WARM_UP_ROUTES = 10
const SINGLE_ROUTES = 200
const BURST_ROUTES = 1000
const WRITERS = 8
const PAUSE_MS = 100
const POLL_MS = 1
const GIVE_UP_MS = 300_000

/** Creates HTTPRoutes through the API server, and times their arrival. Any answer but 404 and 200 fails the run. */
export class Routes {
  readonly #cluster: Cluster
  readonly #standing: readonly Route[]
  readonly #agent = new Agent({ keepAlive: true })

  constructor(cluster: Cluster, standing: readonly Route[]) {
    this.#cluster = cluster
    this.#standing = standing
  }

  createStanding(): Promise<void> {
    return this.#createAll('standing', this.#standing)
  }

  untilStandingHaveStatus(): Promise<unknown> {
    return this.#untilAccepted('standing', this.#standing.length)
  }

  /** From just before each create is sent until the router has answered a request by it. */
  async timeSingly(router: string): Promise<Pick<ClusterRun, 'served' | 'created'>> {
    const served: number[] = []
    const created: number[] = []
    for (const [index, route] of this.#further('single', WARM_UP_ROUTES + SINGLE_ROUTES).entries()) {
      const start = performance.now()
      await Promise.all([
        this.#create('single', index, route).then(() => created.push(performance.now() - start)),
        this.#untilServed(router, route).then(() => served.push(performance.now() - start)),
      ])
      await delay(PAUSE_MS)
    }
    await this.#remove('single')
    return {
      served: percentilesOf(served.slice(WARM_UP_ROUTES)),
      created: percentilesOf(created.slice(WARM_UP_ROUTES)),
    }
  }

  /** From the API server's answer to the last create. Asking the router for each of them counts as serving time. */
  async timeBurst(router: string): Promise<Pick<ClusterRun, 'burst'>> {
    const routes = this.#further('burst', BURST_ROUTES)
    const start = performance.now()
    const accepted = this.#untilAccepted('burst', routes.length).then(() => performance.now())
    await this.#createAll('burst', routes)
    const last = performance.now()
    await inParallel(routes, (route) => this.#untilServed(router, route))
    const seconds = (end: number, from = last): number => (end - from) / 1000
    const served = seconds(performance.now())
    const burst = { created: seconds(last, start), served, status: seconds(await accepted) }
    await this.#remove('burst')
    return { burst }
  }

  /** On the hosts of those that stand, with paths of their own. */
  #further(batch: string, count: number): Route[] {
    return this.#standing.slice(0, count).map(({ host }, index) => ({ host, prefix: `/${batch}-${index}` }))
  }

  #createAll(batch: string, routes: readonly Route[]): Promise<void> {
    return inParallel([...routes.entries()], ([index, route]) => this.#create(batch, index, route))
  }

  #create(batch: string, index: number, route: Route): Promise<unknown> {
    const metadata = { name: `${batch}-${index}`, labels: { batch } }
    return this.#cluster.request('POST', COLLECTION, { ...httpRoute('', route, [BACKEND_REF]), metadata })
  }

  async #remove(batch: string): Promise<void> {
    const { items } = await this.#cluster.request('GET', `${COLLECTION}?labelSelector=batch=${batch}`)
    await inParallel(items, ({ metadata }) => this.#cluster.request('DELETE', `${COLLECTION}/${metadata.name}`))
    await until('only the standing routes are attached', async () => {
      const { status } = await this.#cluster.get('Gateway', 'default/edge')
      return status.listeners[0].attachedRoutes === this.#standing.length
    })
  }

  async #untilServed(router: string, { host, prefix }: Route): Promise<void> {
    const deadline = performance.now() + GIVE_UP_MS
    while (performance.now() < deadline) {
      const { status } = await call(router, host, prefix, { port: PORT, agent: this.#agent })
      if (status === 200) return
      if (status !== 404) throw new Error(`${host}${prefix} answered ${status} on its way to being served`)
      await delay(POLL_MS)
    }
    throw new Error(`${host}${prefix} was never served`)
  }

  async #untilAccepted(batch: string, count: number): Promise<void> {
    const accepted = new Set<string>()
    const from = { resourceVersion: '0', timeoutSeconds: String(GIVE_UP_MS / 1000) }
    const query = { namespace: 'default', labelSelector: `batch=${batch}`, ...from }
    for await (const { type, object } of this.#cluster.watch('HTTPRoute', query)) {
      if (type === 'ERROR') throw new Error(`The watch for statuses failed: ${object.message}`)
      const conditions = object.status?.parents[0]?.conditions ?? []
      if (conditions.some(({ type, status }) => type === 'Accepted' && status === 'True'))
        accepted.add(object.metadata.name)
      if (accepted.size === count) return
    }
    throw new Error(`Only ${accepted.size} of ${count} routes got their status`)
  }
}

async function inParallel<Item>(items: readonly Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  const queue = items.values()
  const worker = async (): Promise<void> => {
    for (const item of queue) await work(item)
  }
  await Promise.all(Array.from({ length: WRITERS }, worker))
}
