import { describe, expect, test } from 'vitest'
import { dtabDocument } from '../../ingress/resources/dtab.ts'
import * as make from '../routing/objects.ts'
import { bareService, gateway, ingress, ingressBackend, referenceGrant, rule, service, to } from '../routing/objects.ts'
import { born, clusterOf, edge, FROM_ALL, gatewayClass, route, trafficPolicy, withSpec } from './cluster.ts'

const APP = 'HTTPRoute default/app'
const EDGE = 'Gateway default/edge'
const app = service('app', 3000)
const SERVED = { name: 'edge', Accepted: 'True Accepted', ResolvedRefs: 'True ResolvedRefs' }

const LISTENERS = [
  { name: 'web', port: 80, hostname: '*.shop.test' },
  { name: 'tcp', port: 81, protocol: 'TCP' },
  { name: 'udp', port: 81, protocol: 'UDP' },
  { name: 'tls', port: 82, protocol: 'TLS', hostname: '*.shop.test', tls: { mode: 'Passthrough' } },
]
const both = bareService('app', {
  ports: [
    { name: 'a', port: 80 },
    { name: 'b', port: 80, protocol: 'UDP' },
  ],
})

describe.each([
  ['HTTPRoute', 'web', 'tcp'],
  ['GRPCRoute', 'web', 'tls'],
  ['TCPRoute', 'tcp', 'web'],
  ['UDPRoute', 'udp', 'tls'],
  ['TLSRoute', 'tls', 'web'],
])('a %s', (kind, fitting, unfit) => {
  function judged(spec, name = 'default/app', ...more) {
    const cluster = clusterOf([edge(LISTENERS), both, { ...route(name, spec), kind }, ...more])
    return { ...cluster.relations(`${kind} ${name}`)[0], attached: cluster.listeners(EDGE)[fitting].routes }
  }

  test('is accepted and counted', () => expect(judged({})).toEqual({ ...SERVED, attached: 1 }))

  test.each([
    [{ sectionName: 'none' }, 'NoMatchingParent'],
    [{ port: 99 }, 'NoMatchingParent'],
    [{ sectionName: fitting, port: 99 }, 'NoMatchingParent'],
    [{ sectionName: unfit }, 'NotAllowedByListeners'],
  ])('on %j gets %s, and its references are still checked', (ref, reason) => {
    expect(judged({ parentRefs: [{ name: 'edge', ...ref }] })).toEqual({
      ...SERVED,
      Accepted: `False ${reason}`,
      attached: 0,
    })
  })

  test('from another namespace is not allowed', () => {
    const found = judged({ parentRefs: [{ name: 'edge', namespace: 'default' }] }, 'team/app')
    expect(found).toMatchObject({ Accepted: 'False NotAllowedByListeners', attached: 0 })
  })

  test.each([
    [to('missing'), 'BackendNotFound'],
    [to('app', { port: 99 }), 'BackendNotFound'],
    [to('app', { kind: 'Bucket' }), 'InvalidKind'],
    [to('bank/pay'), 'RefNotPermitted'],
  ])('with the backend %j is accepted, and says %s', (ref, reason) => {
    const found = judged({ rules: [{ backendRefs: [to('app'), ref] }] })
    expect(found).toEqual({ ...SERVED, ResolvedRefs: `False ${reason}`, attached: 1 })
  })

  test('that its schema refuses is not accepted', () => {
    const found = judged({ rules: [{ backendRefs: [to('app', { weight: -1 })] }] })
    expect(found).toMatchObject({ Accepted: 'False UnsupportedValue', attached: 0 })
  })
})

test('each parentRef is judged apart, by the view of its Gateway, and another controller’s is left out', () => {
  const parentRefs = ['foreign', 'side', 'edge', 'missing'].map((name) => ({ name }))
  const objects = [
    edge(),
    gateway('side', [{ name: 'web', port: 80, hostname: 'side.test' }]),
    withSpec(gateway('foreign', [{ name: 'web', port: 80 }]), { gatewayClassName: 'other' }),
    route('app', { parentRefs, hostnames: ['shop.test'] }),
    app,
  ]
  const cluster = clusterOf(
    objects,
    ['edge', 'side', 'edge'].map((name) => ({ gateway: `default/${name}` })),
  )
  expect(cluster.relations(APP)).toEqual([
    { ...SERVED, name: 'side', Accepted: 'False NoMatchingListenerHostname' },
    SERVED,
  ])
  expect(cluster.listeners(EDGE).web.routes).toBe(1)

  cluster.verdicts.takeStale()
  cluster.views[1].close()
  expect(cluster.verdicts.takeStale()).toEqual(new Set([APP, 'Gateway default/side']))
  expect(cluster.relations(APP)).toEqual([SERVED])
  const isAnothers = (name) => cluster.verdicts.isAnothers({ kind: 'Gateway', name }, 'default')
  expect(['side', 'edge', 'foreign', 'missing'].filter(isAnothers)).toEqual(['side'])
})

test('an entry for a Gateway in a namespace that is not watched is left to others', () => {
  const { verdicts } = clusterOf([], [], { namespaces: ['default'] })
  expect(verdicts.isAnothers({ kind: 'Gateway', namespace: 'infra', name: 'edge' }, 'default')).toBe(true)
})

test('an entry for a Gateway that another router serves is left to it, even if classes cannot be read', () => {
  const side = gateway('side', [{ name: 'web', port: 81 }])
  const foreign = withSpec(gateway('foreign', [{ name: 'web', port: 82 }]), { gatewayClassName: 'other' })
  const { verdicts, remove } = clusterOf([edge(), side, foreign], undefined, { namespaces: ['default'] })
  remove('GatewayClass fairlead')
  const isAnothers = (name) => verdicts.isAnothers({ kind: 'Gateway', name }, 'default')
  expect(['side', 'edge', 'foreign'].filter(isAnothers)).toEqual(['side'])
})

test('a route for another controller’s Gateway has no verdict and no problem', () => {
  const foreign = withSpec(edge(), { gatewayClassName: 'other' })
  const cluster = clusterOf([gatewayClass('other', 'acme.test/other'), foreign, route('app')], [{ listenPort: 8080 }])
  expect([cluster.verdicts.of(APP), cluster.verdicts.of(EDGE)]).toEqual([undefined, undefined])
  expect(cluster.configuration.problems).toEqual([])
})

test('a selector that excludes by a label lets in no namespace whose labels are unknown', () => {
  const selector = { matchExpressions: [{ key: 'untrusted', operator: 'DoesNotExist' }] }
  const cluster = clusterOf([
    edge([{ name: 'web', port: 80, allowedRoutes: { namespaces: { from: 'Selector', selector } } }]),
    route('app'),
  ])
  expect(cluster.relations(APP)[0].Accepted).toBe('False NotAllowedByListeners')
  cluster.put(make.namespace('default', {}))
  expect(cluster.relations(APP)[0].Accepted).toBe('True Accepted')
})

test('the message of an invalid route is its schema’s', () => {
  const cluster = clusterOf([edge(), route('app', { rules: [rule('app', make.regex('(?=a)'))] })])
  expect(cluster.text(APP)).toContain('spec.rules[0].matches[0].path.value')
})

test('a filter that cannot be run costs its rule, or the route if it has no other', () => {
  const closed = { ...rule('app', make.prefix('/admin')), filters: [make.FOREIGN_FILTER] }
  const cluster = clusterOf([edge(), app, route('app', { rules: [rule('app'), closed] })])
  expect(cluster.relations(APP)).toEqual([{ ...SERVED, PartiallyInvalid: 'True UnsupportedValue' }])
  expect(cluster.text(APP)).toContain('"Dropped Rule: rules[1]')
  cluster.put(route('app', { rules: [closed] }))
  expect(cluster.relations(APP)).toEqual([{ ...SERVED, Accepted: 'False UnsupportedValue' }])
})

test('a backend that takes no HTTP has an unsupported protocol', () => {
  const cluster = clusterOf([edge(), route('app'), bareService('app', { ports: [{ port: 80, appProtocol: 'tcp' }] })])
  expect(cluster.relations(APP)[0].ResolvedRefs).toBe('False UnsupportedProtocol')
})

describe('a status tells a tenant nothing of another namespace', () => {
  const parentRefs = [{ name: 'edge', namespace: 'default' }]
  const open = { name: 'web', port: 80, allowedRoutes: FROM_ALL }

  test('not whose route took its host name', () => {
    const first = {
      ...make.httpRoute('bank/secret', { parentRefs, hostnames: ['a.test'] }, born(2020)),
      kind: 'GRPCRoute',
    }
    const cluster = clusterOf([edge([open]), first, route('team/app', { parentRefs, hostnames: ['a.test'] })])
    expect(cluster.relations('HTTPRoute team/app')[0].Accepted).toBe('False HostnameConflict')
    expect(cluster.text('HTTPRoute team/app')).not.toMatch(/bank|secret/)
    expect(cluster.listeners(EDGE).web.routes).toBe(1)
  })

  test('nor the listeners that are closed to it', () => {
    const lost = route('team/app', { parentRefs: [{ ...parentRefs[0], sectionName: 'none' }] })
    const text = clusterOf([edge([open, { name: 'secret', port: 81 }]), lost]).text('HTTPRoute team/app')
    expect(text).toContain('it has web (port 80)"')
  })

  test('nor whether a Service is there', () => {
    const objects = [edge(), route('app', { rules: [rule('bank/pay')] })]
    expect(clusterOf([...objects, service('bank/pay', 1)]).text(APP)).toBe(clusterOf(objects).text(APP))
  })
})

describe('a live version', () => {
  test('marks the declared route, whose other conditions stay its own', () => {
    const cluster = clusterOf([edge(), app, route('app', { rules: [rule('missing')] })])
    cluster.goLive(route('app', { parentRefs: [{ name: 'elsewhere' }] }))
    expect(cluster.relations(APP)).toEqual([
      { ...SERVED, ResolvedRefs: 'False BackendNotFound', 'fairlead.dev/Overridden': 'True LiveOverride' },
    ])
  })

  test('does not mark one that ignores it, and has no verdict of its own', () => {
    const annotations = { 'fairlead.dev/live': 'ignore' }
    const cluster = clusterOf([edge(), app, make.httpRoute('app', { rules: [rule('app')] }, { annotations })])
    cluster.goLive(route('app'))
    cluster.goLive(route('extra'))
    expect([cluster.relations(APP), cluster.relations('HTTPRoute default/extra')]).toEqual([[SERVED], undefined])
  })
})

test('a new route among many makes stale its own verdict and its Gateway’s, and an endpoint none', () => {
  const policy = trafficPolicy('all', [{ kind: 'Gateway', name: 'edge' }], { mesh: 'none' })
  const cluster = clusterOf([edge(), app, policy, Array.from({ length: 50 }, (_, index) => route(`r${index}`))])
  cluster.verdicts.takeStale()
  cluster.put(route('app'))
  expect(cluster.verdicts.takeStale()).toEqual(new Set([APP, EDGE]))
  cluster.put(service('app', 4000)[1])
  expect(cluster.verdicts.takeStale()).toEqual(new Set())
})

describe('an Ingress in a cluster', () => {
  const foreignClass = (name, isDefault) =>
    withSpec(make.ingressClass(name, isDefault), { controller: 'acme.test/other' })
  const legacy = { annotations: { 'kubernetes.io/ingress.class': 'fairlead' } }

  test.each([
    ['our class', true, 'fairlead', {}, [make.ingressClass('fairlead', false)]],
    ['our class name, with no such class', true, 'fairlead', {}, []],
    ['our class name, which is another controller’s', false, 'fairlead', {}, [foreignClass('fairlead', false)]],
    ['a class of our controller that is not listed', false, 'inner', {}, [make.ingressClass('inner', true)]],
    ['the legacy annotation', true, undefined, legacy, []],
    ['no class, ours being the default', true, undefined, {}, [make.ingressClass('fairlead', true)]],
    ['no class, and no default', false, undefined, {}, [make.ingressClass('fairlead', false)]],
    ['no class, another’s being the default', false, undefined, {}, [foreignClass('fairlead', true)]],
  ])('with %s is served: %s', (_, isServed, ingressClassName, more, classes) => {
    const shop = ingress('shop', { ingressClassName, defaultBackend: ingressBackend('app') }, more)
    const cluster = clusterOf([shop, app, classes], [{ listenPort: 8080, ingressClasses: ['fairlead'] }])
    expect(cluster.verdicts.of('Ingress default/shop')).toEqual(isServed ? { of: 'ingress' } : undefined)
    expect(Object.keys(cluster.table().routes).length).toBe(Number(isServed))
  })

  test('that is invalid is still ours', () => {
    const shop = ingress('shop', { ingressClassName: 'fairlead', rules: 'none' })
    const cluster = clusterOf([shop], [{ listenPort: 8080, ingressClasses: ['fairlead'] }])
    expect(cluster.verdicts.of('Ingress default/shop')).toEqual({ of: 'ingress' })
  })
})

describe('an ExternalName Service in a cluster', () => {
  const outside = bareService('outside', { type: 'ExternalName', externalName: 'outside.test' })
  const split = {
    apiVersion: 'split.smi-spec.io/v1alpha4',
    kind: 'TrafficSplit',
    metadata: { name: 'split' },
    spec: { service: 'app', backends: [{ service: 'outside', weight: 1 }] },
  }
  const guard = (url) =>
    trafficPolicy('guard', [{ kind: 'HTTPRoute', name: 'app' }], { access: { authorizer: { url } } })

  test.each([
    ['a route', [route('app', { rules: [rule('outside')] })]],
    ['a mirror', [route('app', { rules: [{ ...rule('app'), filters: [make.mirror('outside')] }] })]],
    ['an Ingress', [ingress('shop', { ingressClassName: 'fairlead', defaultBackend: ingressBackend('outside') })]],
    ['a split', [route('app'), split]],
    ['a dtab', [route('app'), dtabDocument('default', '/svc/default/80/app => /#/io.l5d.k8s/default/80/outside')]],
    [
      'a drain',
      [route('app'), trafficPolicy('drain', [{ kind: 'Service', name: 'app' }], { drain: { to: 'outside' } })],
    ],
    ['an authoriser', [route('app'), guard('http://outside.default.svc.cluster.local/outside.test')]],
    ['an authoriser’s short name', [route('app'), guard('http://outside.default/outside.test')]],
  ])('is reached by %s only with --external-names', (_, objects) => {
    const outcome = (externalNames) => {
      const view = { listenPort: 8080, ingressClasses: ['fairlead'], cluster: { externalNames } }
      const { table, configuration } = clusterOf([edge(), app, outside, ...objects], [view])
      const errors = configuration.problems.filter(({ severity }) => severity === 'error')
      return [JSON.stringify(table()).includes('outside.test'), errors.map(({ message }) => message)]
    }
    expect(outcome(false)).toEqual([false, [expect.stringContaining('--external-names')]])
    expect(outcome(true)).toEqual([true, []])
  })

  test('needs no word on it where there is no grant', () => {
    const objects = [
      edge(),
      route('app', { rules: [rule('bank/outside')] }),
      { ...outside, metadata: make.metadata('bank/outside') },
    ]
    expect(clusterOf(objects).text(APP)).not.toContain('ExternalName')
    expect(clusterOf([...objects, referenceGrant('bank/all', 'default')]).text(APP)).toContain('--external-names')
  })
})
