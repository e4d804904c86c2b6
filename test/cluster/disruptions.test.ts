// Both shapes, side by side and under load: a controller's routers serve a Gateway, and others read Ingresses themselves.

import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { tokensFile } from '../support/config-service.ts'
import { httpRoute, to } from '../support/manifests.ts'
import { answerer, call, gateway, ingress, installRouter, programmed, ROUTER, ROUTER_ID, startLoad } from './rig.ts'
import { CONTROLLER, CONTROLLER_NAMESPACE, fairleadCrds, installController } from './support/controller.ts'
import { until } from './support/until.ts'
import { useCluster } from './support/vitest.ts'
import { deployment, echoBackend, pidOf, redis, rolledOut, service } from './support/workloads.ts'

vi.setConfig({ testTimeout: 180_000, expect: { poll: { timeout: 60_000, interval: 50 } } })

const HOST = 'shop.test'
const SYSTEM = CONTROLLER_NAMESPACE

const cluster = await useCluster({ crds: fairleadCrds() })
const shop = await cluster.createNamespace('shop')
await cluster.createNamespace(SYSTEM)

const routesTo = (app, marker = 'none') => [
  httpRoute('shop', {
    hostnames: [HOST],
    rules: [{ backendRefs: [to(app)] }, { matches: [{ path: { value: `/${marker}` } }], backendRefs: [to('green')] }],
  }),
  ingress('shop', {
    [HOST]: [
      ['Prefix', '/', app],
      ['Prefix', `/${marker}`, 'green'],
    ],
  }),
]

function configService() {
  const tokens = tokensFile([
    { name: 'admin', role: 'admin' },
    { name: 'reader', role: 'reader' },
  ])
  const container = {
    image: 'fairlead',
    args: ['config-service', '--listen', ':4180', '--store', 'redis://redis', '--tokens', '/tokens/tokens.yaml'],
    volumeMounts: [{ name: 'tokens', mountPath: '/tokens' }],
    readinessProbe: { tcpSocket: { port: 4180 } },
  }
  return [
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'tokens' }, stringData: { 'tokens.yaml': tokens } },
    deployment('config', container, { pod: { volumes: [{ name: 'tokens', secret: { secretName: 'tokens' } }] } }),
    service('config', [{ port: 4180 }]),
  ]
}

await cluster.apply([redis(), configService()], SYSTEM)
await cluster.apply(
  [echoBackend('blue', { replicas: 2 }), echoBackend('green'), gateway('edge'), routesTo('blue')],
  shop,
)
const live = ['--config-service', `http://config.${SYSTEM}.svc:4180`, '--token', 'reader']
await installController(cluster, { replicas: 2, flags: live })
const direct = await installRouter(cluster, { flags: [...live, '--gateway', 'none', '--drain-delay', '3s'] })
const addresses = [await programmed(cluster, 'shop/edge'), direct.address]
await Promise.all(['blue', 'green'].map((name) => rolledOut(cluster, `shop/${name}`)))

const answerers = (path, host = HOST) => Promise.all(addresses.map((address) => answerer(address, host, path)))
const bothServe = (app, path, host) => expect.poll(() => answerers(path, host)).toEqual([app, app])
const podsOf = (labelSelector, namespace = SYSTEM) => cluster.list('Pod', { namespace, labelSelector })

let edits = 0
/** Shows that changes still reach both shapes, and that some leader still writes status. */
async function proveAlive() {
  const marker = `marker-${++edits}`
  const [route] = await cluster.apply(routesTo('blue', marker), shop)
  await bothServe('green', `/${marker}`)
  const observed = async () => (await cluster.get('HTTPRoute', 'shop/shop')).status.parents[0].conditions[0]
  await expect.poll(observed).toMatchObject({ status: 'True', observedGeneration: route.metadata.generation })
}

let loads = []
beforeEach(async () => {
  await bothServe('blue', '/')
  loads = addresses.map((address) => startLoad(address, HOST))
})
afterEach(async () => {
  // So that the load is known to have outlasted the disruption.
  const before = loads.map(({ answered }) => answered)
  await until('the load goes on', () => loads.every(({ answered }, index) => answered > before[index] + 20))
  await Promise.all(loads.map(({ stop }) => stop()))
  expect(loads.flatMap(({ failures }) => failures)).toEqual([])
})

test('no request fails through 500 edits of the route that it takes', async () => {
  for (let edit = 0; edit < 500; edit++) {
    await Promise.all(routesTo(edit % 2 ? 'blue' : 'green', `edit-${edit}`).map((route) => cluster.apply(route, shop)))
  }
  await proveAlive()
  for (const { seen } of loads) expect([...seen].sort()).toEqual(['blue 1', 'green 1'])
})

test('no request fails through a rolling update of the backend', async () => {
  await cluster.apply(echoBackend('blue', { replicas: 2, version: '2' }), shop)
  await rolledOut(cluster, 'shop/blue')
  for (const { seen } of loads) expect([...seen].sort()).toEqual(['blue 1', 'blue 2'])
})

test('no request fails through a restart of the API server', async () => {
  await cluster.apiServer.restart()
  await proveAlive()
})

test('no request fails when the leader is killed, and another replica takes over', async () => {
  const holder = async () => (await cluster.get('Lease', `${SYSTEM}/${CONTROLLER}`)).spec.holderIdentity
  const before = await until('there is a leader', holder)
  const leader = (await podsOf(`app=${CONTROLLER}`)).find(({ metadata }) => before.startsWith(metadata.name))
  process.kill(pidOf(leader), 'SIGKILL')
  await proveAlive()
  expect(await holder()).not.toBe(before)
})

test('with Redis down, replacing every router and controller pod keeps the live routes', async () => {
  const { clusterIP } = (await cluster.get('Service', `${SYSTEM}/config`)).spec
  const items = [
    httpRoute('shop/live', { hostnames: ['live.test'], rules: [{ backendRefs: [to('green')] }] }),
    { ...ingress('live', { 'live.test': [['Prefix', '/', 'green']] }), metadata: { namespace: shop, name: 'live' } },
  ]
  const { json } = await call(clusterIP, 'config', '/v1/apply?wait=20s', {
    port: 4180,
    method: 'POST',
    headers: { authorization: 'Bearer admin', 'content-type': 'application/json' },
    body: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  })
  expect(json).toMatchObject({ lagging: [] })
  expect(await answerers('/', 'live.test')).toEqual(['green', 'green'])
  for (const lease of [CONTROLLER, ROUTER]) await expect.poll(() => savedRevision(lease)).toBe(json.revision)

  // The config service goes too, or it would answer from memory.
  await cluster.delete('Deployment', `${SYSTEM}/redis`)
  await expect.poll(() => podsOf('app=redis')).toEqual([])
  await replacePods(`${SYSTEM}/config`)
  loads.push(...addresses.map((address) => startLoad(address, 'live.test')))
  await Promise.all([replacePods(`${SYSTEM}/${CONTROLLER}`), replacePods(ROUTER_ID)])
  const [{ metadata: routers }] = (await cluster.list('Deployment', { namespace: shop })).filter(
    ({ metadata }) => metadata.ownerReferences,
  )
  await replacePods(`${shop}/${routers.name}`)

  expect(await answerers('/', 'live.test')).toEqual(['green', 'green'])
  const [{ status }] = await podsOf(`app=${ROUTER}`)
  expect((await call(status.podIP, 'admin', '/readyz', { port: 9990 })).text).toBe(
    `ready, but degraded: the config service is out of reach, and revision ${json.revision} serves\n`,
  )
})

async function savedRevision(lease) {
  const maps = await cluster.list('ConfigMap', { namespace: SYSTEM })
  const root = maps.find(({ metadata, data }) => metadata.name.startsWith(lease) && data?.['index.json'])
  return root && JSON.parse(root.data['index.json']).head.revision
}

async function replacePods(id) {
  const [namespace, name] = id.split('/')
  const names = (pods) => pods.map(({ metadata }) => metadata.name)
  const before = names(await rolledOut(cluster, id))
  await cluster.kubectl('rollout', 'restart', 'deployment', name, '--namespace', namespace)
  expect(names(await rolledOut(cluster, id, 100_000)).filter((pod) => before.includes(pod))).toEqual([])
}
