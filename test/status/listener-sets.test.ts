import { describe, expect, test } from 'vitest'
import { compile } from '../../ingress/compile/compiler.ts'
import { RoutingTable } from '../../ingress/routing/routing-table.ts'
import { gateway, ingress, ingressBackend, namespace, referenceGrant, service } from '../routing/objects.ts'
import { decideRequest, toResources } from '../routing/runner/in-process.ts'
import { selfSigned, tlsSecret } from '../support/certificates.ts'
import { born, clusterOf, edge, FROM_ALL, https, listenerSet, route, trafficPolicy, withSpec } from './cluster.ts'

const EDGE = 'Gateway default/edge'
const SHOP = 'ListenerSet team/shop'
const on = (hostname, more = {}) => ({ name: hostname.replace('*', 'any'), port: 80, hostname, ...more })
const welcoming = (listeners = [on('edge.test')], more = {}) => edge(listeners, { allowedListeners: FROM_ALL, ...more })
const shop = listenerSet('team/shop', [on('shop.test')], born(2021))
const toShop = { kind: 'ListenerSet', namespace: 'team', name: 'shop' }
const shopRoute = [route('team/app', { parentRefs: [toShop] }), service('team/app', 3000)]
const both = (status) => ({ Accepted: status, Programmed: status })
const FINE = { Accepted: 'True Accepted', Programmed: 'True Programmed' }

async function answer(table, host) {
  const { share, reply } = await decideRequest(new RoutingTable(table), { port: 80, host })
  return reply?.status ?? share.backend
}

describe('allowedListeners', () => {
  const selector = (team) => ({ namespaces: { from: 'Selector', selector: { matchLabels: { team } } } })
  test.each([
    [undefined, false],
    [{ namespaces: { from: 'None' } }, false],
    [{ namespaces: { from: 'Same' } }, false],
    [selector('blog'), false],
    ['everyone', false],
    [selector('shop'), true],
    [FROM_ALL, true],
  ])('%j lets in another namespace’s set: %s', (allowedListeners, isAllowed) => {
    const cluster = clusterOf([
      edge(undefined, { allowedListeners }),
      namespace('team', { team: 'shop' }),
      shop,
      ...shopRoute,
    ])
    expect(cluster.conditions(SHOP)).toEqual(isAllowed ? FINE : both('False NotAllowed'))
    expect(cluster.verdicts.of(EDGE)).toMatchObject({ attachedListenerSets: Number(isAllowed) })
    expect(cluster.conditions(EDGE)).toMatchObject(FINE)
    expect(cluster.relations('HTTPRoute team/app')[0].Accepted).toBe(
      isAllowed ? 'True Accepted' : 'False NoMatchingParent',
    )
    expect('HTTPRoute team/app' in cluster.table().routes).toBe(isAllowed)
  })
})

describe('a route', () => {
  test('reaches only the listeners of the parent that it names, in files too', async () => {
    const objects = [welcoming(), shop, ...shopRoute, route('app'), service('app', 3001)]
    const { table, problems } = compile(toResources(objects), { listenPort: 8080 })
    expect(problems).toEqual([])
    expect([await answer(table, 'shop.test'), await answer(table, 'edge.test')]).toEqual([
      'team/app:80',
      'default/app:80',
    ])
  })

  test('cannot name a set’s listener through the Gateway, and Same means the set’s namespace', () => {
    const cluster = clusterOf([
      welcoming(),
      shop,
      route('app', { parentRefs: [{ name: 'edge', sectionName: 'shop.test' }, toShop] }),
    ])
    expect(cluster.relations('HTTPRoute default/app')).toMatchObject([
      { name: 'edge', Accepted: 'False NoMatchingParent' },
      { name: 'shop', Accepted: 'False NotAllowedByListeners' },
    ])
  })

  test('is attached when its set comes later, and no other route is compiled again', () => {
    const cluster = clusterOf([welcoming(), ...shopRoute, route('app')])
    cluster.verdicts.takeStale()
    cluster.put(shop)
    expect(cluster.verdicts.takeStale()).toEqual(new Set([EDGE, SHOP, 'HTTPRoute team/app']))
    expect(cluster.listeners(SHOP)['shop.test'].routes).toBe(1)
  })
})

describe('a later listener', () => {
  const lost = (reason) => ({ ...both(`False ${reason}`), Conflicted: `True ${reason}` })

  test.each([
    ['the Gateway’s host name', on('edge.test'), 'HostnameConflict'],
    ['an older set’s host name', on('shop.test'), 'HostnameConflict'],
    ['their port for another protocol', { name: 'raw', port: 80, protocol: 'TCP' }, 'ProtocolConflict'],
  ])('that wants %s loses alone, and is not told to whom', (_, listener, reason) => {
    const LATE = 'ListenerSet aaa/late'
    const cluster = clusterOf([welcoming(), shop, ...shopRoute])
    const before = cluster.table()
    cluster.put(listenerSet('aaa/late', [listener], born(2022)))
    expect(cluster.table()).toEqual(before)
    expect(cluster.conditions(LATE)).toEqual(both('False ListenersNotValid'))
    expect(cluster.text(LATE)).not.toContain('team')
    expect(cluster.verdicts.of(EDGE).attachedListenerSets).toBe(1)

    cluster.put(listenerSet('aaa/late', [listener, on('late.test')], born(2022)))
    expect(cluster.listeners(LATE)).toMatchObject({ [listener.name]: lost(reason), 'late.test': FINE })
    expect(cluster.conditions(LATE)).toEqual({ ...FINE, Accepted: 'True ListenersNotValid' })
    expect(cluster.verdicts.of(EDGE).attachedListenerSets).toBe(2)
  })

  test('gets the place when the older set goes, and not when that has a mistake', () => {
    const cluster = clusterOf([welcoming(), shop, listenerSet('late', [on('shop.test')], born(2022))])
    cluster.put(listenerSet('team/shop', [on('shop.test', { allowedRoutes: 'all' })], born(2021)))
    expect(cluster.conditions(SHOP)).toEqual(both('False Invalid'))
    expect(cluster.text(SHOP)).toContain('spec.listeners[0].allowedRoutes')
    expect(cluster.listeners('ListenerSet default/late')['shop.test']).toMatchObject(lost('HostnameConflict'))
    cluster.remove(SHOP)
    expect(cluster.conditions('ListenerSet default/late')).toEqual(FINE)
  })

  test.each([8080, 8443])('cannot take port %i from the Ingresses', (port) => {
    const site = ingress('site', { ingressClassName: 'fairlead', defaultBackend: ingressBackend('app') })
    const set = listenerSet('team/shop', [{ name: 'raw', port, protocol: 'TCP' }])
    const view = { listenPort: 8080, listenTls: { port: 8443 }, ingressClasses: ['fairlead'] }
    const cluster = clusterOf([welcoming(), set, site], [view])
    expect(cluster.listeners(SHOP).raw.Accepted).toBe('False PortUnavailable')
    expect(Object.keys(cluster.table().routes)).toEqual(['Ingress default/site *'])
  })
})

describe('a set’s certificate', () => {
  const pair = selfSigned('shop.test')
  const secrets = ['team', 'vault', 'default'].map((each) => tlsSecret(`${each}/cert`, pair))
  const grant = (from, fromKind) => referenceGrant('vault/grant', from, { fromKind, kind: 'Secret' })

  test.each([
    ['in its own namespace', 'cert', [], ['team/cert']],
    ['granted to it', 'vault/cert', grant('team', 'ListenerSet'), ['vault/cert']],
    ['granted to its Gateway', 'vault/cert', grant('default', 'Gateway'), []],
    ['in its Gateway’s namespace', 'default/cert', [], []],
  ])('%s', (_, secret, grants, served) => {
    const cluster = clusterOf([welcoming(), listenerSet('team/shop', [https('secure', 443, secret)]), secrets, grants])
    expect(Object.keys(cluster.table().certificates)).toEqual(served)
    expect(cluster.conditions(SHOP)).toEqual(served.length > 0 ? FINE : both('False ListenersNotValid'))
    expect(cluster.listeners(SHOP).secure.ResolvedRefs).toBe(
      served.length > 0 ? 'True ResolvedRefs' : 'False RefNotPermitted',
    )
  })

  test('does not spare its clients the Gateway’s check, whose references it is not shown', () => {
    const validation = { caCertificateRefs: [{ kind: 'ConfigMap', name: 'private-ca' }] }
    const set = listenerSet('team/shop', [https('secure', 443, 'cert')])
    const cluster = clusterOf([welcoming(undefined, { tls: { frontend: { default: { validation } } } }), set, secrets])
    expect(cluster.table().listeners[443].tls['*'].clients).toEqual({ authorities: [] })
    expect(cluster.listeners(SHOP).secure.Accepted).toBe('False NoValidCACertificate')
    expect(cluster.text(SHOP)).not.toContain('private-ca')
  })
})

test.each([
  ['the whole Gateway', undefined, 403],
  ['the listener that would have had the host name', 'any.test', 403],
  ['another listener, though of the same name', 'shop.test', 'team/app:80'],
])('a set’s route meets a guard on %s: %s', async (_, sectionName, expected) => {
  const guard = trafficPolicy('guard', [{ kind: 'Gateway', name: 'edge', sectionName }], {
    access: { allowFrom: ['192.0.2.1'] },
  })
  const cluster = clusterOf([welcoming([on('*.test'), on('shop.test', { port: 81 })]), guard, shop, ...shopRoute])
  expect(await answer(cluster.table(), 'shop.test')).toBe(expected)
})

test('in files, a set with no Gateway is reported', () => {
  const { problems } = compile(
    toResources([withSpec(shop, { parentRef: { name: 'edge' } }), gateway('edge', [on('edge.test')])]),
    { listenPort: 8080 },
  )
  expect(problems).toMatchObject([{ object: SHOP, message: expect.stringContaining('there is no Gateway team/edge') }])
})

test('in files, neither a later Gateway nor a mistake displaces the served one', () => {
  const cluster = clusterOf([edge()], [{ listenPort: 8080, cluster: undefined }])
  const ports = () => Object.keys(cluster.table().listeners)
  cluster.put(gateway('aaa', [{ name: 'web', port: 81 }], born(2020)))
  expect(ports()).toEqual(['80', '8080'])
  cluster.put(edge([{ name: 'web', port: 'eighty' }]))
  expect(ports()).toEqual(['8080'])
  cluster.remove(EDGE)
  expect(ports()).toEqual(['81', '8080'])
})
