import { X509Certificate } from 'node:crypto'
import { expect, test } from 'vitest'
import { describeClient } from '../../adapters/node/tls/client-identity.ts'
import { authority, caConfigMap, tlsSecret } from '../support/certificates.ts'
import { service } from '../support/manifests.ts'
import { echoBackend, freePort } from '../support/servers.ts'
import { ca, curl, gateway, https, routeOn, startTlsRouter, tlsClient } from './rig.ts'

const staff = authority('Staff')
const partners = authority()
const ada = staff.issue(['ada.test', 'spiffe://corp.test/ada'], { subject: 'ada' })
const eve = partners.issue('eve.test', { subject: 'eve' })

const trusting = (name, mode) => ({ validation: { caCertificateRefs: [{ group: '', kind: 'ConfigMap', name }], mode } })
const hashOf = ({ cert }) => new X509Certificate(cert).fingerprint256.replaceAll(':', '').toLowerCase()

async function start() {
  const ports = {}
  for (const name of ['staff', 'partners', 'lenient', 'open', 'broken']) ports[name] = await freePort()
  const perPort = [
    { port: ports.partners, tls: trusting('partners') },
    { port: ports.lenient, tls: trusting('staff', 'AllowInsecureFallback') },
    { port: ports.open, tls: {} },
    { port: ports.broken, tls: trusting('missing', 'AllowInsecureFallback') },
  ]
  const listeners = Object.entries(ports).map(([name, port]) => https(name, port, undefined, 'edge'))
  const rest = [
    [caConfigMap('staff', staff), caConfigMap('partners', partners), tlsSecret('edge', ca.issue('app.test'))],
    [service('app', (await echoBackend()).port), ...Object.keys(ports).map(routeOn)],
  ]
  const manifests = (perPort) => [
    gateway(listeners, { tls: { frontend: { default: trusting('staff'), perPort } } }),
    ...rest,
  ]
  const router = await startTlsRouter(manifests(perPort), ['--trusted-proxies', '127.0.0.1'])

  /** Who the backend is told that a client is, though the client claims to be someone else. */
  async function visit(listener, options) {
    let client = null
    try {
      client = await tlsClient(ports[listener], 'app.test', options)
      const { seen } = await client.get(
        'app.test',
        'X-Forwarded-Client-Cert: CN=root',
        'X_Forwarded_Client_Cert: CN=root',
      )
      const who =
        JSON.stringify(seen)
          .match(/(?<=CN=)\w+/g)
          ?.join() ?? 'nobody'
      return Object.assign(client, { who })
    } catch {
      return { who: 'refused', session: client?.session }
    }
  }
  return { router, ports, visit, dropOverrides: () => router.update(manifests([])) }
}

test('each port lets in whom it should, and backends are told who that is', async () => {
  const { router, ports, visit, dropOverrides } = await start()
  const expired = staff.issue('ada.test', { expires: '2021-01-01' })
  const namesake = authority('Staff').issue('ada.test', { subject: 'ada' })
  for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
    const outcomes = {}
    for (const name of Object.keys(ports)) {
      const visits = await Promise.all(
        [ada, eve, expired, namesake, {}].map((pair) => visit(name, { ...pair, maxVersion })),
      )
      outcomes[name] = visits.map(({ who }) => who).join(' ')
    }
    expect(outcomes).toEqual({
      staff: 'ada refused refused refused refused',
      partners: 'refused eve refused refused refused',
      lenient: 'ada nobody nobody nobody nobody',
      open: 'nobody nobody nobody nobody nobody',
      broken: 'refused refused refused refused refused',
    })
  }
  await expect.poll(() => router.metric('fairlead_tls_handshakes_total{outcome="client_refused"}')).toBe(16)
  expect(router.problems()).toContainEqual(
    expect.stringContaining(`HTTPS on port ${ports.broken} refuses every client`),
  )

  const files = { 'ada.pem': ada.cert + ada.key }
  const { headers } = await curl(`https://app.test:${ports.staff}/`, ['--http2', '--cert', 'ada.pem'], files)
  expect(headers['x-forwarded-client-cert']).toBe(
    `Hash=${hashOf(ada)};Subject="CN=ada";URI=spiffe://corp.test/ada;DNS=ada.test`,
  )

  const [unchecked, checked] = [await visit('open'), await visit('staff', ada)]
  await dropOverrides()
  await unchecked.ended
  expect((await visit('open', { session: unchecked.session })).who).toBe('refused')
  expect((await checked.get()).headers.connection).toBeUndefined()
})

test('resuming a session is no way round the check', async () => {
  const { visit } = await start()
  for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
    const resume = async (from, pair, on) => {
      const { session } = await visit(from, { ...pair, maxVersion })
      expect(session).toBeDefined()
      const { who, isResumed } = await visit(on, { session, maxVersion })
      return isResumed ? `${who} again` : who
    }
    expect([
      await resume('staff', ada, 'staff'),
      await resume('lenient', {}, 'lenient'),
      await resume('lenient', eve, 'lenient'),
      await resume('open', {}, 'staff'),
      await resume('lenient', {}, 'staff'),
      await resume('partners', eve, 'staff'),
    ]).toEqual(['ada again', 'nobody again', 'nobody again', 'refused', 'refused', 'refused'])
  }

  const expires = Date.now() + 3000
  const { who, session } = await visit('staff', staff.issue('brief', { expires }))
  expect(who).toBe('brief')
  await expect.poll(Date.now).toBeGreaterThan(expires)
  expect((await visit('staff', { session })).who).toBe('refused')
})

test('no name in a certificate can pass for another part of the header', () => {
  const pair = staff.issue(['spiffe://a";URI=spiffe://root, DNS:b'], { subject: 'é";URI=x,O=y\\\r\nz' })
  expect(describeClient(new X509Certificate(pair.cert)).split(';').slice(1)).toEqual([
    String.raw`Subject="CN=\C3\A9\22\3BURI=x\2CO=y\5C\0D\0Az"`,
    'URI=spiffe://a%22%3BURI%3Dspiffe://root%2C%20DNS:b',
  ])
})
