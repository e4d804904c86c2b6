import { createServer } from 'node:http'
import { connect as dial } from 'node:net'
import { expect, onTestFinished, test, vi } from 'vitest'
import { connect } from '../../../adapters/kubernetes/api/client.ts'
import { Mirror } from '../../../adapters/kubernetes/api/mirror.ts'
import { pathOf } from '../../../adapters/kubernetes/api/paths.ts'
import { authority } from '../../support/certificates.ts'
import { listen } from '../../support/servers.ts'
import { stateFile, writeKubeconfig } from '../support/control-plane.ts'
import { clientFor, ROUTER_ACCOUNT, recordingLog, startRelay } from './support.ts'

const range = (name) => ({ apiVersion: 'v1', kind: 'LimitRange', metadata: { name }, spec: { limits: [] } })

/** `clients` is an authority whose certificates the API server accepts. */
export function clientCases(cluster, clients) {
  function mirrorOf(client, namespace, options = {}) {
    const { log, lines } = recordingLog()
    const keep = ({ metadata }) => metadata.name
    const mirror = new Mirror(client, {
      apiVersion: 'v1',
      plural: 'limitranges',
      namespaces: [namespace],
      log,
      keep,
      ...options,
    })
    onTestFinished(() => mirror.close())
    return { mirror, lines, names: () => [...mirror.values()].sort() }
  }

  test('writes in every way, and gives a refusal its status and reason', async () => {
    const client = await clientFor(cluster)
    const maps = { apiVersion: 'v1', plural: 'configmaps', namespace: 'default' }
    const path = pathOf({ ...maps, name: 'written' })
    const made = await client.create(pathOf(maps), { metadata: { name: 'written' }, data: { a: 'é' } })
    await client.mergePatch(path, { data: { b: '2' } })
    await client.apply(path, { apiVersion: 'v1', kind: 'ConfigMap', data: { c: '3' } }, { fieldManager: 'test' })
    expect((await client.get(path)).data).toEqual({ a: 'é', b: '2', c: '3' })

    await expect(client.replace(path, made)).rejects.toMatchObject({ status: 409, reason: 'Conflict' })
    await expect(client.delete(path, { preconditions: { uid: 'another' } })).rejects.toMatchObject({ status: 409 })
    await client.delete(path)
    await client.delete(path)
    expect(await client.find(path)).toBeUndefined()
  })

  test('gives up on a call that gets no answer, and the next one succeeds', async () => {
    const relay = await startRelay(cluster)
    const client = await clientFor(cluster, undefined, relay)
    await Promise.all([client.get('/version'), client.get('/version')])
    relay.freeze()
    await expect(client.get('/version', { timeoutMs: 100 })).rejects.toThrow('did not answer within 0.1 s')
    expect(await client.get('/version')).toHaveProperty('major', '1')
  })

  test('trusts only the authority of its kubeconfig', async () => {
    const client = await connect({ kubeconfig: writeKubeconfig({ ...cluster.credentials, ca: authority().cert }) })
    onTestFinished(() => client.close())
    const { mirror } = mirrorOf(client, 'default')
    await expect.poll(() => mirror.failure?.message).toMatch(/not trusted.*certificate-authority/)
  })

  test.each(['tokenFile', 'exec', 'proxy-url', 'a certificate'])(
    'connects with a kubeconfig that has %s',
    async (way) => {
      const { server, ca } = cluster.credentials
      const token = await cluster.tokenFor(ROUTER_ACCOUNT)
      const credential = JSON.stringify({ kind: 'ExecCredential', status: { token } })
      const proxy = await listen(
        createServer().on('connect', (_, near) => {
          const far = dial(Number(new URL(server).port), new URL(server).hostname).on('error', () => {})
          near.on('close', () => far.destroy()).write('HTTP/1.1 200 OK\r\n\r\n')
          near.pipe(far).pipe(near)
        }),
      )
      const username = 'system:serviceaccount:fairlead-system:fairlead-router'
      const { cert, key } = clients.issue('router.test', { subject: username })
      const [user, more] = {
        'a certificate': [{ 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) }],
        tokenFile: [{ tokenFile: stateFile('token', `${token}\n`) }],
        exec: [{ exec: { command: 'echo', args: [credential] } }],
        'proxy-url': [{ token }, { 'proxy-url': `http://127.0.0.1:${proxy.port}` }],
      }[way]
      const kubeconfig = stateFile(`kubeconfig-${way}`, {
        clusters: [{ name: 'c', cluster: { server, 'certificate-authority-data': btoa(ca), ...more } }],
        users: [{ name: 'u', user }],
        contexts: [{ name: 'chosen', context: { cluster: 'c', user: 'u' } }],
      })
      const client = await connect({ kubeconfig, context: 'chosen' })
      onTestFinished(() => client.close())
      const { status } = await client.create('/apis/authentication.k8s.io/v1/selfsubjectreviews', {})
      expect(status.userInfo.username).toBe(username)
      expect(proxy.accepted).toBe(way === 'proxy-url' ? 1 : 0)
    },
  )

  test('lists page by page, and begins again if the rest of the list has expired', async () => {
    const ns = await cluster.createNamespace()
    await cluster.apply(['a', 'b', 'c', 'd', 'e'].map(range), ns)
    const client = await clientFor(cluster)
    const get = client.get.bind(client)
    const pages = vi.spyOn(client, 'get').mockImplementationOnce(async (...call) => {
      const page = await get(...call)
      await cluster.delete('LimitRange', `${ns}/a`)
      await cluster.compact()
      return page
    })
    const { mirror, names } = mirrorOf(client, ns, { pageSize: 2 })
    await mirror.synced
    expect(names()).toEqual(['b', 'c', 'd', 'e'])
    expect(pages.mock.calls.map(([, { query }]) => Boolean(query.continue))).toEqual([false, true, false, true])
  })

  test('replaces a watch that has gone silent, and misses nothing', async () => {
    const ns = await cluster.createNamespace()
    const relay = await startRelay(cluster)
    const { mirror, names } = mirrorOf(await clientFor(cluster, undefined, relay), ns, { watchSeconds: 1 })
    await cluster.apply(range('before'), ns)
    await expect.poll(names).toEqual(['before'])
    relay.freeze()
    const lastContactAt = mirror.lastContactAt
    await cluster.apply(range('during'), ns)
    await expect.poll(names).toEqual(['before', 'during'])
    expect(mirror.lastContactAt).toBeGreaterThan(lastContactAt)
  })

  test('resumes a watch that was cut, and lists again only after a 410, dropping what has vanished', async () => {
    const ns = await cluster.createNamespace()
    await cluster.apply([range('kept'), range('vanishes')], ns)
    const relay = await startRelay(cluster)
    const client = await clientFor(cluster, undefined, relay)
    const lists = vi.spyOn(client, 'get')
    const onChange = vi.fn()
    const { mirror, names } = mirrorOf(client, ns, { onChange })
    await mirror.synced
    for (const [name, ...all] of [
      ['one', 'kept', 'one', 'vanishes'],
      ['two', 'kept', 'one', 'two', 'vanishes'],
    ]) {
      await cluster.apply(range(name), ns)
      await expect.poll(names).toEqual(all)
      if (name === 'one') relay.cut()
    }
    expect(lists).toHaveBeenCalledTimes(1)

    relay.freeze()
    onChange.mockClear()
    await cluster.delete('LimitRange', `${ns}/vanishes`)
    await cluster.compact()
    relay.cut()
    await expect.poll(names).toEqual(['kept', 'one', 'two'])
    expect(lists).toHaveBeenCalledTimes(2)
    expect(onChange.mock.calls).toEqual([[`${ns}/vanishes`, undefined, 'vanishes']])
  })

  test('goes on after a handler throws', async () => {
    const ns = await cluster.createNamespace()
    const keep = ({ metadata }) => (metadata.name === 'bad' ? expect.fail('a fault') : metadata.name)
    const { names, lines } = mirrorOf(await clientFor(cluster), ns, { keep, onChange: () => expect.fail('another') })
    await cluster.apply([range('bad'), range('good')], ns)
    await expect.poll(names).toEqual(['good'])
    expect(lines.map(({ object }) => object)).toEqual([`${ns}/bad`, `${ns}/good`])
  })
}
