import { once } from 'node:events'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { stringify } from 'yaml'
import { createFeedToken, parseFeedTokens, watchFeedTokens } from '../../adapters/feed/tokens.ts'
import { authority } from '../support/certificates.ts'
import { tempFolder } from '../support/cli.ts'
import { follow, recordingLog, soon, startFeed, tableSource } from './rig.ts'

const TABLE = { certificates: { 'shop/tls': { chain: 'public' } }, privateKeys: { 'shop/tls': 'private' } }

const admin = createFeedToken({ name: 'admin', gateway: '*', privateKeys: true })
const worker = createFeedToken({ name: 'worker', gateway: 'shop/edge', privateKeys: false })

async function tokensOf(...created) {
  const folder = tempFolder()
  const write = (...list) => folder.write('tokens.yaml', stringify(list.map(({ entry }) => entry)))
  write(...created)
  const tokens = await watchFeedTokens(join(folder.path, 'tokens.yaml'), recordingLog().log)
  onTestFinished(tokens.close)
  return { tokens, write }
}

async function statusOf({ port }, path, headers = {}, method = 'GET') {
  const request = process.getBuiltinModule('node:http').request({ host: '127.0.0.1', port, path, headers, method })
  const [response] = await once(request.end(), 'response')
  request.destroy()
  return response.statusCode
}

/** Stands for the cluster's answers, by token. */
function reviews(answers) {
  const asked = []
  const authorize = async (token) => asked.push(token) && (answers[token] ?? { outcome: 'refused', reason: 'Expired.' })
  return { asked, authorize }
}
const ALLOWED = { outcome: 'allowed', gateway: 'shop/edge', pod: 'edge-abc' }

test('each bearer gets only what its token is for', async () => {
  const { authorize, asked } = reviews({
    'a.pod.jwt': ALLOWED,
    'api.is.down': { outcome: 'unavailable', reason: 'Down.' },
  })
  const feed = await startFeed(tableSource(TABLE), { ...(await tokensOf(admin, worker)), authorize })
  const bearing = (token, query = '') => statusOf(feed, `/v1/feed?${query}`, { authorization: `Bearer ${token}` })

  expect(await statusOf(feed, '/v1/feed')).toBe(401)
  expect([await bearing(admin.entry.sha256), await bearing('not.a.pod'), await bearing('api.is.down')]).toEqual([
    401, 401, 503,
  ])
  expect(asked).toEqual(['not.a.pod', 'api.is.down'])
  for (const token of [worker.token, 'a.pod.jwt']) {
    for (const query of [
      'gateway=bank/edge',
      'gateway=none',
      'port=8080',
      'gateway=shop/edge&port=8080',
      'gateway=shop/edge&gateway=bank/edge',
    ]) {
      expect(await bearing(token, query), query).toBe(403)
    }
  }
  expect(feed.opened).toEqual([])

  expect([await bearing('a.pod.jwt'), await bearing(admin.token, 'port=8080')]).toEqual([200, 200])
  expect(feed.opened).toEqual([{ gateway: 'shop/edge' }, { listenPort: 8080 }])
})

test('a token without privateKeys gets none, in a snapshot or in a change', async () => {
  const source = tableSource(TABLE)
  const feed = await startFeed(source, await tokensOf(admin, worker))
  const [trusted, keyless] = [admin, worker].map(({ token }) =>
    follow(feed, { token: () => token, request: { gateway: 'shop/edge' } }),
  )
  await Promise.all([trusted.started, keyless.started])
  source.change({ privateKeys: { 'shop/tls': 'renewed' } })
  source.change({ routes: { a: {} }, privateKeys: { 'shop/other': 'new' } })
  await expect.poll(trusted.served, soon).toEqual(source.everything())
  await expect.poll(() => keyless.deltas, soon).toEqual([{ certificates: TABLE.certificates }, { routes: { a: {} } }])
  expect(keyless.logged.map(({ msg }) => msg)).toContain('the token gets no private keys, so no TLS can be served')
})

test('a stream ends when its token leaves the file', async () => {
  const { tokens, write } = await tokensOf(admin, worker)
  const router = follow(await startFeed(tableSource(TABLE), { tokens, limits: { heartbeat: 200 } }), {
    token: () => admin.token,
  })
  await router.started
  write(worker)
  await expect.poll(router.cause, soon).toBe('it answered 401: This token is not known.')
  expect(router.served()).toEqual(TABLE)
})

test('a stream outlasts an outage of the API server, and moves to a rotated token without a snapshot', async () => {
  const answers = { 'the.first.token': ALLOWED, 'the.next.token': ALLOWED }
  const { authorize, asked } = reviews(answers)
  const feed = await startFeed(tableSource(TABLE), { authorize, limits: { heartbeat: 200, review: 1 } })
  let token = 'the.first.token'
  const router = follow(feed, { token: () => token, name: 'an impostor' })
  await router.started
  expect([...feed.relay.routers()]).toMatchObject([{ name: 'edge-abc' }])

  answers[token] = { outcome: 'unavailable', reason: 'Down.' }
  asked.length = 0
  await expect.poll(() => asked.length, soon).toBeGreaterThan(2)
  expect(router.isConnected()).toBe(true)

  delete answers[token]
  token = 'the.next.token'
  await expect.poll(() => asked.at(-1) === token && router.isConnected(), soon).toBe(true)
  expect(router.snapshots()).toBe(1)
  expect(router.logged.filter(({ level }) => level > 30)).toEqual([])
})

test('an open feed checks Host and Origin, and says what is wrong with a request', async () => {
  const feed = await startFeed(tableSource())
  expect(await statusOf(feed, '/v1/feed')).toBe(200)
  expect(await statusOf(feed, '/v1/feed', { host: 'rebound.example.com' })).toBe(403)
  expect(await statusOf(feed, '/v1/feed', { origin: 'https://example.com' })).toBe(403)
  expect(await statusOf(feed, '/v1/feed', {}, 'PUT')).toBe(405)
  expect(await statusOf(feed, '/v1/feed', {}, 'POST')).toBe(400)
  expect(await statusOf(feed, '/')).toBe(404)
  for (const query of [
    'gateway=edge',
    'port=65536',
    'port=',
    'tlsPort=1',
    'port=1&tlsPort=x',
    'port=1&tlsPort=2&tlsAddress=a/b',
  ]) {
    expect(await statusOf(feed, `/v1/feed?${query}`), query).toBe(400)
  }
})

test('beyond loopback, neither side starts in the open or in the clear', async () => {
  const host = '0.0.0.0'
  await expect(startFeed(tableSource(), { host, allowPlaintext: true })).rejects.toThrow(/without --feed-tokens/)
  await expect(startFeed(tableSource(), { host, ...reviews({}) })).rejects.toThrow(/needs --tls-cert/)
  const token = () => {
    throw new Error('no connection may be tried')
  }
  expect(() => follow({ url: 'http://controller.invalid' }, { token })).toThrow(/--feed must be https/)
})

test('over TLS, a router needs the issuer, and a certificate is renewed under open streams', async () => {
  const [first, second] = [authority(), authority()]
  const source = tableSource(TABLE)
  const feed = await startFeed(source, { certificate: first.issue('127.0.0.1') })
  const [old, next] = [first, second].map(({ cert }) => follow(feed, { ca: () => cert }))
  await old.started
  await expect.poll(next.cause, soon).toMatch(/not trusted .* --feed-ca/)

  expect(() => feed.useCertificate({ ...second.issue('127.0.0.1'), key: first.issue('a').key })).toThrow(/not a pair/)
  feed.useCertificate(second.issue('127.0.0.1'))
  source.change({ routes: { a: {} } })
  for (const router of [old, next]) await expect.poll(router.served, soon).toEqual(source.everything())
})

test('a tokens file gives no private keys unless it says so, and a mistake quotes no token', () => {
  const { privateKeys: _, ...entry } = admin.entry
  expect(parseFeedTokens(stringify([entry]), 'f')).toEqual([{ ...entry, privateKeys: false }])
  for (const [change, message] of [
    [{ sha256: admin.token }, /write the hash/],
    [{ gateway: 'edge' }, /NAMESPACE\/NAME/],
    [{ gateway: undefined }, /gateway/],
    [{ role: 'reader' }, /role/],
  ]) {
    const parse = () => parseFeedTokens(stringify([{ ...entry, ...change }]), 'f')
    expect(parse).toThrow(message)
    expect(parse).not.toThrow(admin.token)
  }
})
