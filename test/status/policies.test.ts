import { describe, expect, test } from 'vitest'
import { gateway, ingress, ingressBackend, service } from '../routing/objects.ts'
import { authority, caConfigMap } from '../support/certificates.ts'
import { born, clusterOf, edge, GATEWAY_API, route, trafficPolicy } from './cluster.ts'

const BASE = [edge(), route('app'), service('app', 3000), caConfigMap('ca', authority())]
const APPLIES = { name: 'edge', Accepted: 'True Accepted', ResolvedRefs: 'True ResolvedRefs' }

describe('a BackendTLSPolicy', () => {
  const ID = 'BackendTLSPolicy default/tls'
  const CA = { kind: 'ConfigMap', name: 'ca' }
  function policy({ name = 'tls', year = 2021, refs = [CA], sectionName = undefined, hostname = 'app.test' } = {}) {
    const spec = {
      targetRefs: [{ kind: 'Service', name: 'app', sectionName }],
      validation: { hostname, caCertificateRefs: refs },
    }
    return { apiVersion: GATEWAY_API, kind: 'BackendTLSPolicy', metadata: { name, ...born(year) }, spec }
  }

  test('has as ancestors the Gateways that use its Service, for as long as they do', () => {
    const cluster = clusterOf([...BASE, policy()])
    expect(cluster.relations(ID)).toEqual([APPLIES])
    cluster.verdicts.takeStale()
    cluster.remove('HTTPRoute default/app')
    expect(cluster.verdicts.takeStale()).toContain(ID)
    expect(cluster.verdicts.of(ID)).toBeUndefined()
  })

  test.each([
    [{ refs: [{ ...CA, name: 'missing' }] }, 'NoValidCACertificate', 'False InvalidCACertificateRef'],
    [{ refs: [{ ...CA, kind: 'Vault' }] }, 'NoValidCACertificate', 'False InvalidKind'],
    [{ refs: [CA, { ...CA, name: 'missing' }] }, 'Invalid', 'False InvalidCACertificateRef'],
    [{ sectionName: 'none' }, 'TargetNotFound', 'True ResolvedRefs'],
    [{ hostname: 'Not a name' }, 'Invalid', undefined],
  ])('with %j says %s', (fields, reason, ResolvedRefs) => {
    expect(clusterOf([...BASE, policy(fields)]).relations(ID)).toEqual([
      { name: 'edge', Accepted: `False ${reason}`, ResolvedRefs },
    ])
  })

  test('conflicts with an older one only on the very same target', () => {
    const cluster = clusterOf([...BASE, policy(), policy({ name: 'old', year: 2020 })])
    expect(cluster.relations(ID)).toEqual([{ ...APPLIES, Accepted: 'False Conflicted' }])
    expect(cluster.relations('BackendTLSPolicy default/old')).toEqual([APPLIES])
    cluster.put(policy({ name: 'old', year: 2020, sectionName: 'http' }))
    expect(cluster.relations(ID)).toEqual([APPLIES])
  })

  test('lists no more than 16 ancestors', () => {
    const names = Array.from({ length: 17 }, (_, index) => `g${index}`)
    const gateways = names.map((name) => gateway(name, [{ name: 'web', port: 80 }]))
    const objects = [...BASE, gateways, policy(), route('app', { parentRefs: names.map((name) => ({ name })) })]
    expect(
      clusterOf(
        objects,
        names.map((name) => ({ gateway: `default/${name}` })),
      ).relations(ID),
    ).toHaveLength(16)
  })
})

describe('a policy of our own', () => {
  const ID = 'TrafficPolicy default/rules'
  const ROUTE = { kind: 'HTTPRoute', name: 'app' }
  const GUARD = { access: { allowFrom: ['10.0.0.0/8'] } }
  const judged = (...objects) => clusterOf([...BASE, ...objects]).relations(ID)

  test.each([ROUTE, { kind: 'Gateway', name: 'edge' }])('on %j has the Gateway as its ancestor', (target) => {
    expect(judged(trafficPolicy('rules', [target], GUARD))).toEqual([APPLIES])
  })

  test('on an Ingress has that as its ancestor', () => {
    const shop = ingress('shop', { ingressClassName: 'fairlead', defaultBackend: ingressBackend('app') })
    const objects = [...BASE, shop, trafficPolicy('rules', [{ kind: 'Ingress', name: 'shop' }], GUARD)]
    const cluster = clusterOf(objects, [{ listenPort: 8080, ingressClasses: ['fairlead'] }])
    expect(cluster.relations(ID)).toEqual([{ ...APPLIES, name: 'shop' }])
  })

  test('says which target is missing, and applies to the rest', () => {
    expect(judged(trafficPolicy('rules', [ROUTE, { ...ROUTE, name: 'gone' }], GUARD))).toEqual([
      APPLIES,
      { ...APPLIES, name: 'rules', Accepted: 'False TargetNotFound' },
    ])
  })

  test('is in conflict where an older one has the same setting, though its guard still applies', () => {
    const older = trafficPolicy('old', [ROUTE], { mesh: 'none' }, born(2020))
    expect(judged(older, trafficPolicy('rules', [ROUTE], { mesh: 'linkerd' }))).toEqual([
      { ...APPLIES, Accepted: 'False Conflicted' },
    ])
    expect(judged(older, trafficPolicy('rules', [ROUTE], { mesh: 'linkerd', ...GUARD }))).toEqual([APPLIES])
  })

  test.each([
    ['guards', { access: { allowFrom: ['nowhere'] } }, 'edge'],
    ['only shapes traffic', { mesh: 'cobweb' }, 'rules'],
  ])('that is invalid and %s quotes its mistake', (_, spec, name) => {
    const cluster = clusterOf([...BASE, trafficPolicy('rules', [ROUTE], spec)])
    expect(cluster.relations(ID)).toEqual([{ name, Accepted: 'False Invalid' }])
    expect(cluster.text(ID)).toContain(`spec.${Object.keys(spec)[0]}`)
  })

  test('whose keys are missing has an unresolved reference', () => {
    const providers = [{ issuer: 'idp', audiences: ['app'], jwksFrom: { secretKeyRef: { name: 'keys', key: 'jwks' } } }]
    const login = { ...trafficPolicy('login', [ROUTE], { mode: 'Required', providers }), kind: 'IdentityPolicy' }
    expect(clusterOf([...BASE, login]).relations('IdentityPolicy default/login')).toEqual([
      { name: 'edge', Accepted: 'False Invalid', ResolvedRefs: 'False InvalidKeyRef' },
    ])
  })

  test('that is overridden is judged as declared', () => {
    const cluster = clusterOf([...BASE, trafficPolicy('rules', [{ ...ROUTE, sectionName: 'none' }], { mesh: 'none' })])
    cluster.goLive(trafficPolicy('rules', [ROUTE], { mesh: 'linkerd' }))
    expect(cluster.relations(ID)).toEqual([
      { ...APPLIES, Accepted: 'False TargetNotFound', 'fairlead.dev/Overridden': 'True LiveOverride' },
    ])
  })
})
