import { createServer } from 'node:http'
import { setTimeout as delay } from 'node:timers/promises'
import { LAYOUTS, type Route } from '../load/workload.ts'
import { BACKEND_REF, httpRoute, service } from '../proxies/manifests.ts'
import { type Propagation, percentilesOf } from '../results.ts'
import type { CpuPlan } from '../system/cpus.ts'
import type { Folder } from '../system/folder.ts'
import { listen } from '../system/loopback.ts'
import { Installation, STORES } from './installation.ts'
import { COLOURS, type Colour, WRITE_KINDS } from './writes.ts'

export const PROPAGATION_ROW = 'live'

const KINDS = Object.entries(WRITE_KINDS)

const WARM_UP_WRITES = 10
const WRITES = 300
const PAUSE_MS = 20
const POLL_MS = 1
const GIVE_UP_MS = 10_000

/** Times each write from just before it is sent until both routers have answered a request by it. */
export async function runPropagation(folder: Folder, { proxy, load }: CpuPlan): Promise<Propagation[]> {
  const backends = COLOURS.map((colour) => createServer((_, response) => response.end(colour)))
  const ports = await Promise.all(backends.map(listen))
  const services = COLOURS.flatMap((name, index) => service({ name, port: 80 }, ports[index] as number))
  const results: Propagation[] = []

  for (const store of STORES) {
    for (const [layout, routes] of Object.entries(LAYOUTS)) {
      console.error(`Timing live changes on ${store}, with ${layout}`)
      const installation = new Installation(folder.subfolder(`${store} ${layout}`), [...load, ...proxy])
      await installation.startService(store)
      await installation.write('POST', '/v1/apply', { apiVersion: 'v1', kind: 'List', items: liveRoutes(routes) })
      await installation.startRouters(services, ports[0] as number)
      for (const [index, [write]] of KINDS.entries()) {
        results.push({ store, layout, write, ...percentilesOf(await timeWrites(installation, routes, index)) })
      }
      installation.stop()
    }
  }
  for (const backend of backends) backend.close()
  return results
}

/** The first few are the ones that each kind of write changes. */
function liveRoutes(routes: readonly Route[]): object[] {
  return routes.map((route, index) =>
    httpRoute(`route-${index}`, route, KINDS[index]?.[1].backendRefs ?? [BACKEND_REF]),
  )
}

async function timeWrites(installation: Installation, routes: readonly Route[], index: number): Promise<number[]> {
  const route = routes[index] as Route
  const [, kind] = KINDS[index] as (typeof KINDS)[number]
  const times: number[] = []
  for (let count = 0; count < WARM_UP_WRITES + WRITES; count++) {
    const colour = COLOURS[count % COLOURS.length] as Colour
    const { path, document } = kind.write(`route-${index}`, route, colour)
    const start = performance.now()
    const served = Promise.all(installation.routerPorts.map((port) => servedAt(installation, port, route, colour)))
    const [ends] = await Promise.all([served, installation.write('PUT', path, document)])
    times.push(Math.max(...ends) - start)
    await delay(PAUSE_MS)
  }
  return times.slice(WARM_UP_WRITES)
}

async function servedAt(installation: Installation, port: number, route: Route, colour: Colour): Promise<number> {
  const deadline = performance.now() + GIVE_UP_MS
  while (performance.now() < deadline) {
    await delay(POLL_MS)
    if ((await installation.call(port, 'GET', route.prefix, { Host: route.host })) === colour) return performance.now()
  }
  throw new Error(`A router never served a write to ${route.host}${route.prefix}`)
}
