import { expect, test } from 'vitest'
import { answerer, call, gateway, programmed, startLoad } from './rig.ts'
import { fairleadCrds, installController } from './support/controller.ts'
import { until } from './support/until.ts'
import { useCluster } from './support/vitest.ts'
import { echoBackend, rolledOut } from './support/workloads.ts'

const HOST = 'shop.example.com'
const ROUTERS = 'shop/edge-fairlead'

const cluster = await useCluster({ crds: fairleadCrds() })
await installController(cluster)
await cluster.createNamespace('shop', { 'pod-security.kubernetes.io/enforce': 'restricted' })
await cluster.createNamespace('apps')
const listener = (port) => ({
  name: `p${port}`,
  port,
  protocol: 'HTTP',
  allowedRoutes: { namespaces: { from: 'All' } },
})
const route = {
  apiVersion: 'gateway.networking.k8s.io/v1',
  kind: 'HTTPRoute',
  metadata: { name: 'web' },
  spec: { parentRefs: [{ namespace: 'shop', name: 'edge' }], rules: [{ backendRefs: [{ name: 'web', port: 80 }] }] },
}
await cluster.apply([echoBackend('web'), route], 'apps')
await cluster.apply(gateway('edge', { listeners: [listener(80)] }), 'shop')
const address = await programmed(cluster, 'shop/edge')
const serves = (port) =>
  until(`port ${port} serves`, async () => (await answerer(address, HOST, '/', { port })) === 'web')
await serves(80)

test('a new listener opens in the same pod, and none takes the admin port, where the API is closed', async () => {
  const [pod] = await rolledOut(cluster, ROUTERS)
  await cluster.apply(gateway('edge', { listeners: [80, 81, 19990].map(listener) }), 'shop')
  await serves(81)
  await until('the listener is refused', async () => {
    const { listeners } = (await cluster.get('Gateway', 'shop/edge')).status
    return listeners.find(({ name }) => name === 'p19990').conditions.some(({ reason }) => reason === 'PortUnavailable')
  })
  const same = { metadata: { uid: pod.metadata.uid }, status: { containerStatuses: [{ restartCount: 0 }] } }
  expect(await rolledOut(cluster, ROUTERS)).toMatchObject([same])
  expect((await call(pod.status.podIP, HOST, '/v1/table', { port: 19990 })).status).toBe(403)
})

test('no request fails while the one router is replaced', async () => {
  const load = startLoad(address, HOST)
  await cluster.patch('Gateway', 'shop/edge', { spec: { infrastructure: { labels: { release: 'next' } } } })
  await until('the pod is new', async () => (await rolledOut(cluster, ROUTERS))[0].metadata.labels.release)
  await load.stop()
  expect(load.failures).toEqual([])
  expect(load.answered).toBeGreaterThan(0)
})
