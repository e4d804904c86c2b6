import { generateKeyPairSync, randomBytes } from 'node:crypto'
import { expect, onTestFinished, test, vi } from 'vitest'
import { connect } from '../../adapters/kubernetes/api/client.ts'
import { LiveStateMaps } from '../../adapters/kubernetes/live-state/config-maps.ts'
import { SavedState } from '../../adapters/kubernetes/live-state/saved-state.ts'
import { follow, route, startService } from '../client/rig.ts'
import { recordingLog, soon } from '../feed/rig.ts'
import { startRouter } from '../support/router.ts'
import { ingress } from './rig.ts'
import { useCluster } from './support/vitest.ts'

const cluster = await useCluster({ node: false, gatewayApi: false })

const ROOT = 'edge-live-state'
const { signal: always } = new AbortController()

async function setUp() {
  const namespace = await cluster.createNamespace()
  const client = await connect({ kubeconfig: cluster.kubeconfig })
  onTestFinished(() => client.close())
  return {
    client,
    namespace,
    saved: () => new SavedState(client, namespace, ROOT),
    names: async () =>
      (await cluster.list('ConfigMap', { namespace }))
        .map(({ metadata }) => metadata.name)
        .filter((name) => name.startsWith(ROOT)),
    replica() {
      const { log, logged } = recordingLog()
      const store = new LiveStateMaps(client, { namespace, name: 'edge', log })
      onTestFinished(() => store.close())
      return { store, logged }
    },
  }
}

/** `bytes` of it cannot be compressed. */
function stateAt(revision, { bytes = 0, ...head } = {}) {
  const document = { filler: randomBytes(bytes).toString('base64') }
  const entry = { id: 'HTTPRoute shop/web', document, revision, created: 1, author: 'me', scope: 'admin' }
  return {
    head: { epoch: 'e', revision, stamp: `${head.epoch}${revision}`, time: revision, ...head },
    pages: [[entry]],
  }
}

test('a replica that starts while the config service is down serves what the leader saved', async () => {
  const { replica, names } = await setUp()
  const service = await startService()
  const { store } = replica()
  const leader = follow(service, { store })
  await leader.started
  await service.apply([route('web', 'v1')], 'wait=10s')
  expect(await names()).toEqual([])

  store.lead(always)
  await expect.poll(names, soon).toEqual([ROOT])
  await service.apply([route('web', 'v2')], 'wait=10s')
  await leader.close()
  await service.stop()

  const next = follow(service, { store: replica().store, sourceTimeout: 0 })
  await next.started
  expect(next.routes()).toEqual({ web: 'v2' })
})

test("a live policy's Secret is there before it is served, outlasts a dry run, and is fetched for a saved state", async () => {
  const { namespace, saved } = await setUp()
  const { publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const stringData = { jwks: JSON.stringify({ keys: [publicKey.export({ format: 'jwk' })] }) }
  const secret = (name) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData })
  await cluster.apply([secret('keys'), secret('next-keys')], namespace)
  const login = (name) => ({
    apiVersion: 'fairlead.dev/v1alpha1',
    kind: 'IdentityPolicy',
    metadata: { name: 'login' },
    spec: {
      targetRefs: [{ group: 'networking.k8s.io', kind: 'Ingress', name: 'web' }],
      mode: 'Required',
      providers: [
        { issuer: 'https://idp.example.com', audiences: ['web'], jwksFrom: { secretKeyRef: { name, key: 'jwks' } } },
      ],
    },
  })
  const service = await startService()
  const inCluster = ['--kubernetes', '--kubeconfig', cluster.kubeconfig, '--namespace', namespace, '--lease', 'edge']
  const start = (...flags) => startRouter(undefined, [...inCluster, '--config-service', service.url, ...flags])
  const write = async (objects, query) => {
    const { routers, lagging, problems } = await service.apply(objects, `namespace=${namespace}&wait=10s&${query}`)
    return { routers, lagging, problems: problems.filter(({ object }) => object.startsWith('IdentityPolicy')) }
  }
  const fine = { routers: 1, lagging: [], problems: [] }

  const router = await start()
  expect(await write([ingress('web', { '*': [['Prefix', '/', 'web']] }), login('keys')], '')).toEqual(fine)
  expect(await write([login('next-keys')], 'dryRun=true')).toEqual(fine)
  // This waits for a Secret that never comes, by which time one that was dropped would be missed.
  expect((await write([login('no-keys')], 'dryRun=true')).problems).not.toEqual([])
  expect((await router.send({ path: '/' })).status).toBe(401)

  await expect.poll(async () => (await saved().read(always))?.entries.length, soon).toBe(2)
  await service.stop()
  const next = await start('--source-timeout', '1ms')
  expect((await next.send({ path: '/' })).status).toBe(401)
}, 60_000)

test('a large state is chunked, a reader never sees a torn one, and old chunks go', async () => {
  const { saved, names } = await setUp()
  const writer = saved()
  const states = [1, 2, 3, 4].map((revision) => stateAt(revision, { bytes: revision < 4 ? 2_000_000 : 0 }))
  await writer.write(states[0], always)
  expect(await names()).toHaveLength(3)

  let isWriting = true
  const reading = (async () => {
    while (isWriting) {
      const { head, entries } = await saved().read(always)
      expect(entries[0].document.filler === states[head.revision - 1].pages[0][0].document.filler).toBe(true)
    }
  })()
  for (const state of states.slice(1)) await writer.write(state, always)
  isWriting = false
  await reading
  expect(await names()).toEqual([ROOT])
})

test('of two leaders that write at once, the later state stays, whole', async () => {
  const { saved, names } = await setUp()
  const [older, newer] = [1, 2].map((revision) => stateAt(revision, { bytes: 1_000_000 }))
  await Promise.allSettled([older, newer].map((state) => saved().write(state, always)))
  for (const state of [newer, older]) await saved().write(state, always)
  expect((await saved().read(always)).head).toEqual(newer.head)
  expect(await names()).toHaveLength(2)
})

test('writes that are cut short leave the state whole, and their chunks do not pile up', async () => {
  const { client, saved, names } = await setUp()
  await saved().write(stateAt(1), always)
  for (const revision of [2, 3, 4]) {
    const term = new AbortController()
    vi.spyOn(client, 'create').mockImplementationOnce((...call) => client.create(...call).finally(() => term.abort()))
    await expect(saved().write(stateAt(revision, { bytes: 1_000_000 }), term.signal)).rejects.toThrow()
    expect(await names()).toHaveLength(2)
  }
  expect((await saved().read(always)).head.revision).toBe(1)
})

test('the state of an emptied store replaces a saved one only once an admin has confirmed it', async () => {
  const saved = (await setUp()).saved()
  const afterWriting = async (state) => {
    await saved.write(state, always)
    return (await saved.read(always)).head.epoch
  }
  await afterWriting(stateAt(5))
  expect(await afterWriting(stateAt(9, { epoch: 'emptied' }))).toBe('e')
  expect(await afterWriting(stateAt(10, { epoch: 'emptied', confirmedAt: 10 }))).toBe('emptied')
})

test.for([
  [{ data: { 'index.json': '{"version": 2}' } }, /layout 2, and this version reads 1/],
  [{ binaryData: { chunk: btoa('edited') } }, /a chunk is missing or has been changed/],
])('a state that cannot be read is kept, until it is deleted: %j', async ([damage, cause]) => {
  const { namespace, saved, replica } = await setUp()
  const id = `${namespace}/${ROOT}`
  await saved().write(stateAt(1), always)
  await cluster.patch('ConfigMap', id, damage)

  const { store, logged } = replica()
  expect(await store.load()).toBeUndefined()
  store.lead(always)
  await store.save(() => stateAt(2))
  await expect.poll(() => store.failed, soon).toBe(true)
  const loud = { level: 50, configMap: id, cause: expect.stringMatching(cause) }
  expect(logged).toMatchObject([loud, loud])
  expect(await cluster.get('ConfigMap', id)).toMatchObject(damage)

  await cluster.delete('ConfigMap', id)
  await store.close()
  expect((await saved().read(always)).head.revision).toBe(2)
})
