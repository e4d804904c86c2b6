import { expect, onTestFinished, test, vi } from 'vitest'
import { startService } from '../client/rig.ts'
import { spawnCli, tempFolder } from '../support/cli.ts'
import { httpRoute, service, to } from '../support/manifests.ts'
import { startRouter } from '../support/router.ts'
import { follow, soon, startFeed, startRelay, tableSource } from './rig.ts'

const gateway = (name) => ({
  apiVersion: 'gateway.networking.k8s.io/v1',
  kind: 'Gateway',
  metadata: { name },
  spec: { gatewayClassName: 'fairlead', listeners: [{ name: 'http', port: 80, protocol: 'HTTP' }] },
})

const routeOn = (parent, name, backend = 'app') =>
  httpRoute(name, { parentRefs: [{ name: parent }], rules: [{ backendRefs: [to(backend)] }] })

async function startController(configService, manifests, flags = []) {
  const files = manifests ? ['--manifests', tempFolder({ 'declared.yaml': manifests }).path] : []
  const ports = ['--listen', '127.0.0.1:0', '--admin', '127.0.0.1:0']
  const running = spawnCli(['controller', ...files, '--config-service', configService.url, ...ports, ...flags])
  const ready = () => JSON.parse(/^.*"msg":"ready".*$/m.exec(running.stderr)?.[0] ?? expect.fail(running.stderr))
  const { port } = await vi.waitFor(ready, { ...soon, timeout: 30_000 })
  onTestFinished(() => expect(running.stderr).not.toMatch(/internal error|\n +at /))
  return { port, url: `http://127.0.0.1:${port}`, kill: () => running.child.kill('SIGKILL') }
}

const listed = (configService) => async () =>
  (await configService.get('/v1/routers')).items.map(
    ({ name, current }) => `${name} ${current ? 'current' : 'lagging'}`,
  )

test('the config service counts, names and waits for the routers behind controllers', async () => {
  const configService = await startService()
  const declared = [gateway('shop'), gateway('bank'), service('app', 9)]
  const [first, second] = await Promise.all([1, 2].map(() => startController(configService, declared)))
  const routers = listed(configService)

  // A controller is not a router, though it is the one that finds the problems.
  const missing = [expect.objectContaining({ object: 'HTTPRoute default/bad' })]
  const bad = [routeOn('shop', 'bad', 'missing')]
  expect(await configService.apply([routeOn('shop', 'a')], 'wait=10s')).toMatchObject({ routers: 0 })
  expect(await routers()).toEqual([])

  let held = null
  const relay = await startRelay(first.port)
  const shop = follow(relay, { name: 'shop', request: { gateway: 'default/shop' }, hold: () => held?.promise })
  const bank = follow(first, { name: 'bank', request: { gateway: 'default/bank' } })
  await expect.poll(routers, soon).toEqual(['bank current', 'shop current'])

  expect(await configService.apply(bad, 'dryRun=true')).toMatchObject({ routers: 2, lagging: [], problems: missing })
  expect(await configService.apply(bad, 'wait=10s')).toMatchObject({ routers: 2, lagging: [], problems: missing })
  expect(shop.deltas).toHaveLength(2)
  expect(bank.deltas).toHaveLength(1)

  // A later change to another table does not excuse a router that lags.
  held = Promise.withResolvers()
  await configService.apply([routeOn('shop', 'b')])
  await configService.apply([routeOn('bank', 'c')])
  await expect.poll(routers, soon).toEqual(['bank current', 'shop lagging'])
  const { json } = await configService.call('POST', '/v1/apply?wait=1s', routeOn('bank', 'd'))
  expect(json).toMatchObject({ routers: 2, lagging: ['shop'] })
  held.resolve()
  await expect.poll(routers, soon).toEqual(['bank current', 'shop current'])

  relay.to = second.port
  relay.cut()
  await expect.poll(shop.snapshots, soon).toBe(2)
  await expect.poll(routers, soon).toEqual(['bank current', 'shop current'])
  first.kill()
  await expect.poll(routers, soon).toEqual(['shop current'])
  await shop.follower.close()
  await expect.poll(routers, soon).toEqual([])
}, 60_000)

test("a controller that has heard from no source does not empty a router's table", async () => {
  const configService = await startService()
  await configService.apply([httpRoute('app', { rules: [{ backendRefs: [to('app')] }] })])
  const first = await startController(configService)
  const relay = await startRelay(first.port)
  const router = follow(relay, { request: { listenPort: 80 } })
  await router.started

  const notTheService = await startFeed(tableSource())
  const way = await startRelay(notTheService.port)
  const blank = await startController(way, undefined, ['--source-timeout', '100ms'])
  relay.to = blank.port
  first.kill()
  await expect.poll(router.cause, soon).toMatch('no configuration yet')
  expect(Object.keys(router.served().routes)).toEqual(['HTTPRoute default/app'])
  await follow(blank, { request: { listenPort: 80 } }).started

  way.to = Number(new URL(configService.url).port)
  await expect.poll(router.isConnected, soon).toBe(true)
  expect(router.deltas.slice(1)).toEqual([{}])
}, 60_000)

test('a router on the feed has the table that it would compile itself, and serves a change that was waited for', async () => {
  const configService = await startService()
  const redirect = (hostname) =>
    httpRoute('app', { rules: [{ filters: [{ type: 'RequestRedirect', requestRedirect: { hostname } }] }] })
  const declared = [
    service('app', 9),
    redirect('old.example.com'),
    httpRoute('other', { hostnames: ['other.example.com'], rules: [{ backendRefs: [to('app')] }] }),
  ]
  const controller = await startController(configService, declared)
  const [fed, direct] = await Promise.all([
    startRouter(undefined, ['--feed', controller.url]),
    startRouter(declared, ['--config-service', configService.url]),
  ])
  await expect.poll(async () => (await listed(configService)()).length, soon).toBe(2)
  expect(await configService.apply([redirect('new.example.com')], 'wait=10s')).toMatchObject({
    routers: 2,
    lagging: [],
  })
  expect((await fed.send({ path: '/' })).headers.location).toMatch('new.example.com')

  const tableOf = async (router) =>
    JSON.parse((await router.admin('/v1/table')).text, (key, value) => (key === 'file' ? undefined : value))
  expect(await tableOf(fed)).toEqual(await tableOf(direct))
}, 60_000)
