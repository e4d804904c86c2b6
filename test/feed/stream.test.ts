import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { follow, soon, startFeed, startRelay, tableSource } from './rig.ts'

const routes = (...names) => ({ routes: Object.fromEntries(names.map((name) => [name, { object: name }])) })
const large = (name) => ({ routes: { [name]: { text: 'x'.repeat(2 ** 20) } } })

test('routers that ask for the same table share it, and get each change', async () => {
  const source = tableSource(routes('a'))
  const feed = await startFeed(source)
  const request = { gateway: 'shop/edge', listenPort: 0, listenTls: { port: -1, address: '::1' } }
  const routers = [follow(feed, { request }), follow(feed, { request })]
  await Promise.all(routers.map(({ started }) => started))
  source.change(routes('b'))
  for (const router of routers) await expect.poll(() => router.deltas, soon).toEqual([routes('a'), routes('b')])
  expect(feed.opened).toEqual([request])
  expect(routers[0].follower.routeCount()).toBe(2)
})

test('a controller that is not ready gives no table, and an empty table starts a router', async () => {
  let isReady = false
  const feed = await startFeed(tableSource(), { isReady: () => isReady })
  const router = follow(feed)
  await expect.poll(router.cause, soon).toBe('it answered 503: This controller is not ready.')
  expect([router.deltas, feed.opened]).toEqual([[], []])
  isReady = true
  await router.started
  expect(router.deltas).toEqual([{}])
})

test('a router resumes with what it missed, or past the backlog applies only how a snapshot differs', async () => {
  const source = tableSource(routes('kept', 'removed'))
  const relay = await startRelay((await startFeed(source, { limits: { backlogBytes: 1000 } })).port)
  const router = follow(relay)
  await router.started

  relay.cut()
  source.change(routes('missed'))
  await expect.poll(() => router.deltas.at(-1), soon).toEqual(routes('missed'))
  expect(router.snapshots()).toBe(1)

  relay.cut()
  const change = { routes: { removed: null, added: { text: 'x'.repeat(2000) } } }
  source.change(change)
  await expect.poll(() => router.deltas.slice(2), soon).toEqual([change])
  expect(router.snapshots()).toBe(2)
  expect(router.follower.table().routes.kept).toBe(router.deltas[0].routes.kept)
})

test('a reader that stops reading is cut off, and holds up no other', async () => {
  const source = tableSource()
  const feed = await startFeed(source)
  const relay = await startRelay(feed.port)
  const [stalled, healthy] = [follow(relay), follow(feed)]
  await Promise.all([stalled.started, healthy.started])
  relay.stall()
  for (let count = 2; count < 100 && feed.metric('cut_off_total') === 0; count++) {
    source.change(large('a'))
    await expect.poll(() => healthy.deltas.length, soon).toBe(count)
  }
  expect(feed.logged).toMatchObject([{ router: 'edge-1', cause: 'it has fallen behind the backlog' }])
  expect(healthy.snapshots()).toBe(1)
})

test('a router that says nothing is cut off', async () => {
  const feed = await startFeed(tableSource(), { limits: { heartbeat: 100, stall: 200 } })
  follow(feed, { hold: () => new Promise(() => {}) })
  await expect.poll(() => feed.logged[0]?.cause, soon).toBe('it has stalled')
})

test('a silent stream is restarted, and the last table serves meanwhile', async () => {
  const source = tableSource(routes('a'))
  const relay = await startRelay((await startFeed(source, { limits: { heartbeat: 100 } })).port)
  const router = follow(relay)
  await router.started
  relay.stall()
  source.change(routes('b'))
  await expect.poll(() => router.deltas, soon).toEqual([routes('a'), routes('b')])
  expect(router.logged).toContainEqual(expect.objectContaining({ cause: 'it was silent for 0.3 s' }))
})

test('the routers of a Gateway that has gone keep their table, and follow it again if it comes back', async () => {
  const source = tableSource(routes('a'))
  const router = follow(await startFeed(source))
  await router.started
  source.gone = 'there is no Gateway shop/edge'
  source.change({ routes: { a: null } })
  await expect.poll(router.cause, soon).toBe('it answered 404: there is no Gateway shop/edge')
  expect(router.served()).toEqual(routes('a'))

  source.change(routes('b'))
  source.gone = undefined
  await expect.poll(router.served, soon).toEqual(routes('b'))
})

test('tables on demand are bounded, and one that nobody reads makes way', async () => {
  const source = tableSource()
  const feed = await startFeed(source, { limits: { tablesOnDemand: 1 } })
  const first = follow(feed, { request: { listenPort: 1 } })
  await first.started
  const second = follow(feed, { request: { listenPort: 2 } })
  await expect.poll(second.cause, soon).toMatch(/429: A controller compiles at most 1 tables on demand/)
  await follow(feed, { request: { gateway: 'shop/edge' } }).started
  expect(source.closed).toBe(0)
  await first.follower.close()
  await second.started
  expect(source.closed).toBe(1)
})

test('a table is closed a while after its last reader has left', async () => {
  const source = tableSource()
  const feed = await startFeed(source, { limits: { heartbeat: 100, linger: 200 } })
  const router = follow(feed)
  await router.started
  await router.follower.close()
  await expect.poll(() => [source.closed, feed.metric('tables'), feed.metric('routers')], soon).toEqual([1, 0, 0])
})

const START = {
  type: 'start',
  version: 1,
  tableVersion: 1,
  epoch: 'e',
  snapshot: true,
  privateKeys: true,
  heartbeat: 2000,
}
const PARTS = { type: 'parts', kind: 'routes', parts: routes('a').routes }

async function scripted(...events) {
  const server = createServer((_, response) =>
    response.write(events.map((event) => `${JSON.stringify(event)}\n`).join('')),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return follow({ url: `http://127.0.0.1:${server.address().port}` })
}

test.for([
  [{ ...START, tableVersion: 2 }, /its table has format 2, and this version reads 1; run the controller's release/],
  [{ ...START, version: 2 }, /its feed has format 2/],
  [{ ...START, snapshot: false }, /resumed a table that this router does not have/],
  ['<html>', /is this a controller\?/],
])('a stream that starts with %j is refused', async ([start, cause]) => {
  const router = await scripted(start, PARTS, { type: 'commit', revision: 1 })
  await expect.poll(router.cause, soon).toMatch(cause)
  expect(router.deltas).toEqual([])
})

test('format 1 is read, and what a later release may add is skipped', async () => {
  const router = await scripted(
    START,
    PARTS,
    { type: 'parts', kind: 'hosts', parts: { web: { port: 80, routes: ['a', 'b', 'c'] } } },
    { type: 'parts', kind: 'novelties', parts: { a: {} } },
    { type: 'novelty' },
    { type: 'commit', revision: 7 },
    { type: 'splice', key: 'web', host: { port: 80 }, routes: ['z', [1, 2]] },
    { type: 'commit', revision: 8 },
    { type: 'heartbeat' },
  )
  await expect.poll(router.isConnected, soon).toBe(true)
  expect(router.served()).toEqual({ ...routes('a'), hosts: { web: { port: 80, routes: ['z', 'b', 'c'] } } })
})
