import { X509Certificate } from 'node:crypto'
import { createServer } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { expect, test } from 'vitest'
import { selfSigned, tlsSecret } from '../../support/certificates.ts'
import { spawnCli } from '../../support/cli.ts'
import { httpRoute, to } from '../../support/manifests.ts'
import { freePort, listen } from '../../support/servers.ts'
import { answerer, backend, call, gateway, ingress } from '../rig.ts'
import { NODE_ADDRESS } from '../support/addresses.ts'
import { plainService, ROUTER_ACCOUNT, slice, startRelay } from './support.ts'

const LOOPBACK = '127.0.0.1'

/** The port of a backend that answers with its name. */
async function app(name) {
  const answer = (_, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ app: name }))
  return (await listen(createServer(answer), NODE_ADDRESS)).port
}

function pods(name, service, ports, conditions = undefined) {
  const named = Object.entries(ports).map(([name, port]) => ({ name, port }))
  return slice(name, service, { ports: named, endpoints: [{ addresses: [NODE_ADDRESS], conditions }] })
}

const served = async (name) => [plainService(name), pods(name, name, { http: await app(name) })]
const site = (name, to, spec = {}) => ingress(name, { [`${name}.test`]: [['Prefix', '/', to]] }, spec)

export function routerCases(cluster) {
  async function startRouter(namespace, relay?) {
    const [port, tlsPort, adminPort] = [await freePort(), await freePort(), await freePort()]
    const running = spawnCli([
      ...['router', '--kubernetes', '--kubeconfig', await cluster.kubeconfigFor(ROUTER_ACCOUNT, relay)],
      ...['--watch-namespace', namespace, '--lease', namespace, '--admin', `${LOOPBACK}:${adminPort}`],
      ...['--listen', `${LOOPBACK}:${port}`, '--listen-tls', `${LOOPBACK}:${tlsPort}`],
    ])
    const tls = { via: httpsRequest, port: tlsPort, rejectUnauthorized: false }
    return {
      running,
      readiness: async () => (await call(LOOPBACK, 'localhost', '/readyz', { port: adminPort })).status,
      answerer: (host, path?, options = {}) =>
        answerer(LOOPBACK, host, path, { port, ...options }).catch(({ code }) => code),
      certificate: async (host) =>
        (await call(LOOPBACK, host, '/', { ...tls, servername: host })).certificate.fingerprint256,
    }
  }

  test('is unready until it has read the cluster, and never answers from an empty table', async () => {
    const ns = await cluster.createNamespace()
    await cluster.apply([await served('app'), site('shop', 'app')], ns)
    const relay = Object.assign(await startRelay(cluster), { isOpen: false })
    const router = await startRouter(ns, relay)
    await expect.poll(() => router.running.stderr).toContain('cannot watch the cluster; not ready')
    await expect.poll(router.readiness).toBe(503)

    const answers = new Set([await router.answerer('shop.test')])
    relay.isOpen = true
    await expect
      .poll(async () => answers.add(await router.answerer('shop.test')).has('app'), { interval: 1 })
      .toBe(true)
    expect([...answers]).toEqual(['ECONNREFUSED', 'app'])
    await expect.poll(router.readiness).toBe(200)

    relay.isOpen = false
    relay.cut()
    await expect.poll(() => router.running.stderr).toContain('keeping the last objects')
    expect([await router.answerer('shop.test'), await router.readiness()]).toEqual(['app', 200])
  })

  test('finds ports by name, slice by slice, and falls back on terminating endpoints', async () => {
    const ns = await cluster.createNamespace()
    const [old, next, other] = [await app('old'), await app('next'), await app('other')]
    const nameless = { ...plainService('nameless'), spec: { ports: [{ port: 80, targetPort: 'web' }] } }
    const leaving = { ready: false, serving: true, terminating: true }
    await cluster.apply([nameless, pods('nameless', 'nameless', { '': other }), site('nameless', 'nameless')], ns)
    await cluster.apply([plainService('app'), pods('old', 'app', { metrics: other, http: old }, leaving)], ns)
    await cluster.apply(site('shop', backend('app', { name: 'http' })), ns)
    const router = await startRouter(ns)
    await expect.poll(() => router.answerer('shop.test')).toBe('old')
    expect(await router.answerer('nameless.test')).toBe('other')

    await cluster.apply(pods('next', 'app', { http: next, metrics: other }), ns)
    await expect.poll(() => router.answerer('shop.test')).toBe('next')
    for (let count = 0; count < 10; count++) expect(await router.answerer('shop.test')).toBe('next')
  })

  test('reports a missing Secret on its Ingress, serves the rest, and uses it once it is made or renewed', async () => {
    const ns = await cluster.createNamespace()
    await cluster.apply(
      [await served('app'), site('secure', 'app', { tls: [{ hosts: ['secure.test'], secretName: 'late' }] })],
      ns,
    )
    const router = await startRouter(ns)
    await expect.poll(router.readiness).toBe(200)
    await cluster.apply(site('plain', 'app'), ns)
    await expect.poll(() => router.answerer('plain.test')).toBe('app')
    const events = async () =>
      (await cluster.list('Event', { namespace: ns })).map((event) => `${event.involvedObject.name}: ${event.message}`)
    await expect.poll(events).toContainEqual(expect.stringMatching(`^secure: .*there is no Secret ${ns}/late`))

    for (const pair of [selfSigned('secure.test'), selfSigned('secure.test')]) {
      await cluster.apply(tlsSecret('late', pair), ns)
      await expect.poll(() => router.certificate('secure.test')).toBe(new X509Certificate(pair.cert).fingerprint256)
    }
  })

  test("keeps a split to its own host and path, and writes the route's status", async () => {
    const ns = await cluster.createNamespace()
    const port = await freePort()
    const spec = { controllerName: 'fairlead.dev/gateway-controller' }
    const canary = { matches: [{ path: { value: '/new' } }], backendRefs: [to('main', { weight: 0 }), to('canary')] }
    await cluster.apply(
      [
        { apiVersion: 'gateway.networking.k8s.io/v1', kind: 'GatewayClass', metadata: { name: 'fairlead' }, spec },
        gateway('edge', { listeners: [{ name: 'http', port, protocol: 'HTTP' }] }),
        [await served('main'), await served('canary'), site('other', 'main'), site('preview', 'canary')],
        httpRoute('shop', { hostnames: ['shop.test'], rules: [canary, { backendRefs: [to('main')] }] }),
      ],
      ns,
    )
    const router = await startRouter(ns)
    await expect.poll(() => router.answerer('shop.test', '/new', { port })).toBe('canary')
    expect(await router.answerer('shop.test', '/', { port })).toBe('main')
    expect(await router.answerer('other.test', '/new')).toBe('main')
    expect(await router.answerer('preview.test', '/')).toBe('canary')
    await expect.poll(async () => (await cluster.get('HTTPRoute', `${ns}/shop`)).status?.parents).toHaveLength(1)
    expect(router.running.stderr).not.toMatch(/forbidden|may not/i)
  })
}
