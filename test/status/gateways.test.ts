import { describe, expect, test } from 'vitest'
import { PublishedPlacements } from '../../adapters/kubernetes/status/published.ts'
import { gateway, referenceGrant, service } from '../routing/objects.ts'
import { authority, caConfigMap, selfSigned, tlsSecret } from '../support/certificates.ts'
import { born, clusterOf, edge, gatewayClass, https, IN_CLUSTER, route, withSpec } from './cluster.ts'

const EDGE = 'Gateway default/edge'
const pair = selfSigned('shop.test')
const cert = tlsSecret('cert', pair)

describe('a GatewayClass', () => {
  test('of ours is accepted with no Gateway at all, and lists its features in order', () => {
    const { verdicts, conditions } = clusterOf([gatewayClass('other', 'acme.test/other')], [])
    expect(conditions('GatewayClass fairlead')).toEqual({ Accepted: 'True Accepted' })
    const { supportedFeatures } = verdicts.of('GatewayClass fairlead')
    expect(supportedFeatures).toEqual([...new Set(supportedFeatures)].sort())
    expect(supportedFeatures.length).toBeLessThanOrEqual(64)
    expect(verdicts.of('GatewayClass other')).toBeUndefined()
  })

  test.each([
    [undefined, { addresses: [] }],
    ['default/edge', { addresses: [] }],
    ['none', undefined],
  ])('has, for a router whose --gateway is %s, the placement %j', (gateway, placement) => {
    const { configuration } = clusterOf([], [{ gateway, listenPort: 8080 }])
    expect(new PublishedPlacements({ configuration }).of('GatewayClass fairlead')).toEqual(placement)
  })
})

describe('a Gateway', () => {
  test('that is in order says so, and counts a route once on each listener', () => {
    const twice = route('twice', { parentRefs: [{ name: 'edge' }, { name: 'edge', port: 80 }] })
    const elsewhere = route('elsewhere', { hostnames: ['blog.test'], parentRefs: [{ name: 'edge', port: 443 }] })
    const listeners = [{ name: 'web', port: 80 }, https('secure', 443, 'cert', { hostname: 'shop.test' })]
    const cluster = clusterOf([
      edge(listeners),
      cert,
      twice,
      elsewhere,
      route('one', { parentRefs: [{ name: 'edge', port: 80 }] }),
    ])
    const fine = { Accepted: 'True Accepted', Programmed: 'True Programmed', ResolvedRefs: 'True ResolvedRefs' }
    const each = { ...fine, Conflicted: 'False NoConflicts', kinds: ['HTTPRoute', 'GRPCRoute'] }
    expect(cluster.conditions(EDGE)).toEqual(fine)
    expect(cluster.listeners(EDGE)).toEqual({ web: { ...each, routes: 2 }, secure: { ...each, routes: 1 } })
  })

  test('is accepted for as long as one listener is', () => {
    const odd = { name: 'odd', port: 1, protocol: 'acme.test/quic' }
    const cluster = clusterOf([edge([odd, { name: 'web', port: 80 }])])
    expect(cluster.conditions(EDGE)).toMatchObject({
      Accepted: 'True ListenersNotValid',
      Programmed: 'True Programmed',
    })
    expect(cluster.listeners(EDGE).odd).toMatchObject({ Accepted: 'False UnsupportedProtocol', kinds: [] })
    cluster.put(edge([odd]))
    expect(cluster.conditions(EDGE)).toMatchObject({ Accepted: 'False ListenersNotValid', Programmed: 'False Invalid' })
  })

  test('that its schema refuses quotes the mistake, and is not displaced by a younger one', () => {
    const older = gateway('edge', [{ name: 'web', port: 'eighty' }], born(2020))
    const cluster = clusterOf([older, gateway('new', [{ name: 'web', port: 80 }], born(2021)), route('app')], [{}])
    expect(cluster.conditions(EDGE)).toEqual({ Accepted: 'False Invalid', Programmed: 'False Invalid' })
    expect(cluster.text(EDGE)).toContain('spec.listeners[0].port')
    expect(cluster.relations('HTTPRoute default/app')).toMatchObject([{ Accepted: 'False NoMatchingParent' }])
    expect(cluster.verdicts.of('Gateway default/new')).toBeUndefined()
  })

  test('of a class fairlead that cannot be seen is served only if it is asked for by name', () => {
    const { configuration, remove } = clusterOf([edge()], [])
    remove('GatewayClass fairlead')
    const ports = (gateway) => configuration.open({ ...IN_CLUSTER, gateway }).compiler.ports().length
    expect([ports(undefined), ports('default/edge')]).toEqual([0, 1])
  })

  test('outlasts its class, unless the class becomes another controller’s', () => {
    const cluster = clusterOf([edge(), route('app'), service('app', 3000)], [{}])
    cluster.remove('GatewayClass fairlead')
    expect(Object.keys(cluster.table().routes)).toEqual(['HTTPRoute default/app'])
    cluster.put(gatewayClass('fairlead', 'acme.test/other'))
    expect(cluster.table().routes).toEqual({})
    expect(cluster.verdicts.of(EDGE)).toBeUndefined()
  })

  test.each([
    [undefined, 'False InvalidClientCertificateRef', 'missing'],
    ['vault', 'False RefNotPermitted', 'cert'],
    [undefined, 'True ResolvedRefs', 'cert'],
  ])('with a client certificate in %s says %s', (namespace, ResolvedRefs, name) => {
    const cluster = clusterOf([
      edge(undefined, { tls: { backend: { clientCertificateRef: { namespace, name } } } }),
      cert,
    ])
    expect(cluster.conditions(EDGE)).toMatchObject({ Accepted: 'True Accepted', ResolvedRefs })
  })
})

describe('a listener', () => {
  const listenerOf = (listener, ...more) => clusterOf([edge([listener]), ...more]).listeners(EDGE)[listener.name]

  test.each([
    [['Nonsense'], []],
    [['TCPRoute', 'HTTPRoute'], ['HTTPRoute']],
  ])('that allows %j supports %j', (listed, kinds) => {
    const listener = { name: 'web', port: 80, allowedRoutes: { kinds: listed.map((kind) => ({ kind })) } }
    expect(listenerOf(listener)).toMatchObject({ kinds, ResolvedRefs: 'False InvalidRouteKinds' })
  })

  test.each([
    ['missing', { name: 'missing' }, 'InvalidCertificateRef'],
    ['of another kind', { name: 'cert', kind: 'Vault' }, 'InvalidCertificateRef'],
    ['of another group', { name: 'cert', group: 'acme.test' }, 'InvalidCertificateRef'],
    ['malformed', { name: 'junk' }, 'InvalidCertificateRef'],
    ['not granted', { name: 'cert', namespace: 'vault' }, 'RefNotPermitted'],
  ])('whose certificate is %s is not programmed, and still counts its routes', (_, ref, reason) => {
    const listener = { name: 'secure', port: 443, protocol: 'HTTPS', tls: { certificateRefs: [ref] } }
    const secrets = [cert, tlsSecret('vault/cert', pair), tlsSecret('junk', { cert: 'a', key: 'b' })]
    expect(listenerOf(listener, secrets, route('app'))).toMatchObject({
      ResolvedRefs: `False ${reason}`,
      Programmed: 'False Invalid',
      routes: 1,
    })
  })

  test('is programmed once its certificate is granted', () => {
    const cluster = clusterOf([edge([https('secure', 443, 'vault/cert')]), tlsSecret('vault/cert', pair)])
    expect(cluster.conditions(EDGE).ResolvedRefs).toBe('False ListenersNotResolved')
    cluster.verdicts.takeStale()
    cluster.put(referenceGrant('vault/grant', 'default', { fromKind: 'Gateway', kind: 'Secret' }))
    expect(cluster.verdicts.takeStale()).toEqual(new Set([EDGE]))
    expect(cluster.listeners(EDGE).secure).toMatchObject({
      Programmed: 'True Programmed',
      ResolvedRefs: 'True ResolvedRefs',
    })
  })

  test.each([
    [{ kind: 'ConfigMap', name: 'missing' }, 'InvalidCACertificateRef'],
    [{ kind: 'Service', name: 'ca' }, 'InvalidCACertificateKind'],
    [{ kind: 'ConfigMap', name: 'ca', namespace: 'vault' }, 'RefNotPermitted'],
  ])('whose only CA is %j is refused, and leaves the other ports alone', (ref, reason) => {
    const validation = (ref) => ({ validation: { caCertificateRefs: [ref] } })
    const frontend = {
      default: validation({ kind: 'ConfigMap', name: 'ca' }),
      perPort: [{ port: 8443, tls: validation(ref) }],
    }
    const listeners = [https('good', 443, 'cert'), https('bad', 8443, 'cert')]
    const cluster = clusterOf([edge(listeners, { tls: { frontend } }), cert, caConfigMap('ca', authority())])
    expect(cluster.listeners(EDGE)).toMatchObject({
      good: { Accepted: 'True Accepted', Programmed: 'True Programmed', ResolvedRefs: 'True ResolvedRefs' },
      bad: { Accepted: 'False NoValidCACertificate', Programmed: 'False Invalid', ResolvedRefs: `False ${reason}` },
    })
    expect(cluster.conditions(EDGE)).not.toHaveProperty('InsecureFrontendValidationMode')
  })

  test('that lets in clients with no certificate marks its Gateway', () => {
    const validation = { caCertificateRefs: [{ kind: 'ConfigMap', name: 'ca' }], mode: 'AllowInsecureFallback' }
    const cluster = clusterOf([
      withSpec(edge([https('secure', 443, 'cert')]), { tls: { frontend: { default: { validation } } } }),
    ])
    expect(cluster.conditions(EDGE).InsecureFrontendValidationMode).toBe('True ConfigurationChanged')
  })

  test.each([
    ['HostnameConflict', 'HTTP'],
    ['ProtocolConflict', 'TCP'],
  ])('in a %s loses with its rival, and keeps its routes attached', (reason, protocol) => {
    const cluster = clusterOf([
      edge([
        { name: 'a', port: 80 },
        { name: 'b', port: 80, protocol },
      ]),
      route('app'),
    ])
    const lost = { Accepted: `False ${reason}`, Programmed: `False ${reason}`, Conflicted: `True ${reason}` }
    expect(cluster.listeners(EDGE)).toMatchObject({ a: { ...lost, routes: 1 }, b: lost })
    expect(cluster.table().routes).toEqual({})
    expect(cluster.text('HTTPRoute default/app')).toContain('none of its listeners is open')
  })

  test('is told when its TLS host names overlap another’s', () => {
    const hostnames = { one: 'a.shop.test', apart: 'blog.test', all: '*.shop.test' }
    const listeners = Object.entries(hostnames).map(([name, hostname]) => https(name, 443, 'cert', { hostname }))
    const found = Object.values(clusterOf([edge(listeners), cert]).listeners(EDGE))
    expect(found.map((each) => each.OverlappingTLSConfig)).toEqual([
      'True OverlappingHostnames',
      undefined,
      'True OverlappingHostnames',
    ])
  })

  test('cannot have a reserved TCP port', () => {
    const listeners = [
      { name: 'web', port: 9990 },
      { name: 'dns', port: 9990, protocol: 'UDP' },
    ]
    const cluster = clusterOf([edge(listeners)], [{ gateway: 'default/edge', reservedPorts: [9990] }])
    expect(cluster.listeners(EDGE).web.Accepted).toBe('False PortUnavailable')
    expect(cluster.views[0].compiler.ports()).toEqual([{ port: 9990, protocol: 'UDP' }])
  })
})
