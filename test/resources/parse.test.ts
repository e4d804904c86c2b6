import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { objectsIn } from '../../ingress/resources/document.ts'
import { KINDS } from '../../ingress/resources/kinds.ts'
import { parseResource } from '../../ingress/resources/parse.ts'

const GATEWAY_V1 = 'gateway.networking.k8s.io/v1'
const metadata = { name: 'web', namespace: 'shop' }

const object = (apiVersion, kind, spec = {}) => ({ apiVersion, kind, metadata, spec })
const route = (spec: string) => object(GATEWAY_V1, 'HTTPRoute', parse(spec))
const rule = (fields: string) => route(`rules: [${fields}]`)
const ingress = (version: string, spec: string) => object(version, 'Ingress', parse(spec))
const messages = (document) => parseResource(document).problems?.map(({ message }) => message)

describe('valid objects', () => {
  test('get their defaults and their source', () => {
    const source = { file: 'web.yaml', lineOf: () => 1 }
    const { resource } = parseResource(rule('{backendRefs: [{name: web, port: 80}]}'), source)
    expect(resource.source).toBe(source)
    expect(resource.spec.rules).toEqual([
      {
        matches: [{ path: { type: 'PathPrefix', value: '/' } }],
        backendRefs: [{ group: '', kind: 'Service', name: 'web', port: 80, weight: 1 }],
      },
    ])
  })

  test('read a null field, an empty namespace and an empty list of matches as unset', () => {
    const document = {
      ...route('{hostnames: null, rules: [{matches: [], filters: null}]}'),
      metadata: { name: 'web', namespace: '', creationTimestamp: null, labels: { gone: null, app: 'web' } },
    }
    const { resource } = parseResource(document)
    expect(resource.metadata).toEqual({ name: 'web', namespace: 'default', labels: { app: 'web' } })
    expect(resource.spec.hostnames).toEqual([])
    expect(resource.spec.rules[0].matches).toEqual([{ path: { type: 'PathPrefix', value: '/' } }])
  })

  test.each(['extensions/v1beta1', 'networking.k8s.io/v1beta1'])('read a %s Ingress into the v1 shape', (version) => {
    const spec = `
      backend: {serviceName: home, servicePort: 80}
      rules: [{host: web, http: {paths: [{backend: {serviceName: web, servicePort: http}}]}}]`
    const backend = { service: { name: 'web', port: 'http' } }
    expect(parseResource(ingress(version, spec)).resource.spec).toEqual({
      defaultBackend: { service: { name: 'home', port: 80 } },
      rules: [{ host: 'web', http: { paths: [{ pathType: 'ImplementationSpecific', backend }] } }],
    })
  })
})

describe('telling whose an object is', () => {
  test.each([
    ["Istio's Gateway", object('networking.istio.io/v1', 'Gateway')],
    ["Knative's Service", object('serving.knative.dev/v1', 'Service')],
    ["Linkerd's HTTPRoute", object('policy.linkerd.io/v1beta3', 'HTTPRoute')],
    ["Traefik's IngressRoute", object('traefik.io/v1alpha1', 'IngressRoute')],
    ['a Deployment', object('apps/v1', 'Deployment')],
    ['a ServiceAccount', object('v1', 'ServiceAccount')],
    ['a NetworkPolicy', object('networking.k8s.io/v1', 'NetworkPolicy')],
    ['an empty List', { apiVersion: 'v1', kind: 'List', items: null }],
    ['a kustomization', { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources: [] }],
    ['a conformance report', { apiVersion: GATEWAY_V1, kind: 'ConformanceReport', profiles: [] }],
    ['Chart.yaml', { apiVersion: 'v1', name: 'shop', version: '1.0.0' }],
    ['values.yaml', { kind: 'Service', replicaCount: 2 }],
    ['a kind named after a property of every object', object('v1', 'constructor')],
    ['text', 'hello'],
  ])('%s is unrelated', (_, document) => {
    expect(parseResource(document)).toEqual({ outcome: 'unrelated' })
  })

  test.each([
    [object(GATEWAY_V1, 'HttpRoute'), 'kind: unknown kind; did you mean HTTPRoute?'],
    [object(GATEWAY_V1, 'ＨＴＴＰＲｏｕｔｅ'), 'kind: unknown kind; did you mean HTTPRoute?'],
    [object('networking.k8s.io/v1', 'Ingres'), 'kind: unknown kind; did you mean Ingress?'],
    [object('v1', 'Endpoint'), 'kind: unknown kind; did you mean Endpoints?'],
    [object(GATEWAY_V1, 'Route'), expect.stringContaining('has no such kind; use HTTPRoute, GRPCRoute')],
    [object('fairlead.dev/v1alpha1', 'Firewall'), expect.stringContaining('kind: fairlead.dev has no such kind')],
    [object('apps/v1', 'Service'), 'apiVersion: Service is not in this version; write v1'],
    [object('networking.k8s.io/v1', 'HTTPRoute'), `apiVersion: HTTPRoute is not in this version; write ${GATEWAY_V1}`],
    [object('gateway.networking.k8s.io/v2', 'Gateway'), expect.stringContaining(`write ${GATEWAY_V1}`)],
    [object('gateway.networking.k8s.io', 'Gateway'), expect.stringContaining(`write ${GATEWAY_V1}`)],
    [object('gateway.networking.io/v1', 'Gateway'), expect.stringContaining(`write ${GATEWAY_V1}`)],
    [object('networking.k8.io/v1', 'Ingress'), expect.stringContaining('write networking.k8s.io/v1')],
    [{ apiversion: 'v1', kind: 'Service', metadata }, 'apiversion: unknown field; did you mean apiVersion?'],
    [{ apiVersion: 'v1', knid: 'Service', metadata }, 'knid: unknown field; did you mean kind?'],
    [{ kind: 'Service', metadata }, 'apiVersion: is missing; write "apiVersion: v1"'],
    [{ apiVersion: GATEWAY_V1, metadata }, 'kind: is missing; add the kind, such as HTTPRoute or Service'],
    [
      { apiVersion: 'v1', kind: 'ServiceList', itmes: [] },
      'itmes: unknown field; a List holds its objects under items',
    ],
  ])('near miss %# is an error', (document, message) => {
    expect(parseResource(document)).toMatchObject({ outcome: 'invalid', problems: [{ severity: 'error', message }] })
  })

  test.each(['XListenerSet', 'BackendLBPolicy'])('%s warns', (kind) => {
    const message = `kind: ${kind} is not supported, so this object has no effect`
    expect(parseResource(object(GATEWAY_V1, kind))).toEqual({
      outcome: 'unsupported',
      problems: [{ severity: 'warning', object: `${kind} shop/web`, message }],
    })
  })
})

describe('one mistake gives one problem, with its fix', () => {
  test.each([
    ['{backendRef: []}', 'backendRef: unknown field; did you mean backendRefs?'],
    ['{backendRefs: [{nmae: web}]}', 'backendRefs[0].nmae: unknown field; did you mean name?'],
    ['{backendRefs: [{serviceName: web}]}', 'backendRefs[0].serviceName: unknown field; did you mean name?'],
    ['{backendRefs: [{port: 80}]}', 'backendRefs[0].name: is missing; add it'],
    ['{timeouts: {idle: 1s}}', 'timeouts.idle: unknown field; remove it, or use request or backendRequest'],
    ['{timeouts: {request: 10}}', 'timeouts.request: write a duration with its unit, such as 500ms, 10s or 1m30s'],
    ['{timeouts: {request: 1 min}}', 'timeouts.request: write a duration with its unit, such as 500ms, 10s or 1m30s'],
    ['{matches: [{backendRefs: []}]}', 'matches[0].backendRefs: belongs in an item of spec.rules; indent it less'],
    ['{hostnames: [a]}', 'hostnames: belongs under spec; indent it less'],
    [
      '{matches: [{path: , value: /a}]}',
      'matches[0].value: belongs under spec.rules[0].matches[0].path; indent it further',
    ],
    [
      '{backendRefs: [{name: a}], weight: 2}',
      'weight: belongs in an item of spec.rules[0].backendRefs; indent it further',
    ],
    [
      '{matches: [{headers: [{name: v, value: 2}]}]}',
      'matches[0].headers[0].value: must be a string, not a number; quote it',
    ],
    [
      '{matches: [{headers: [{name: v, value: true}]}]}',
      'matches[0].headers[0].value: must be a string, not a boolean; quote it',
    ],
    ['{backendRefs: [{name: a, port: "80"}]}', 'backendRefs[0].port: must be a number; remove the quotes'],
    ['{backendRefs: [{name: a, port: 70000}]}', 'backendRefs[0].port: must be at most 65535'],
    ['{backendRefs: [{name: a, weight: 0.5}]}', 'backendRefs[0].weight: must be a whole number'],
    [
      '{backendRefs: [{name: a, port: $PORT}]}',
      'backendRefs[0].port: holds a variable; fill it in first, as with "envsubst"',
    ],
    ['{backendRefs: [null]}', 'backendRefs[0]: is an empty item; fill it in, or remove its "-"'],
    [
      '{backendRefs: {name: a}}',
      'backendRefs: must be a list, not a mapping; start each item with "- " on a line of its own',
    ],
    ['{matches: [{path: [{value: /}]}]}', 'matches[0].path: must be a mapping, not a list; remove the "-"'],
    ['{matches: [{path: /api}]}', 'matches[0].path: must be a mapping with fields from type and value'],
    ['{matches: [{path: {type: Prefix}}]}', 'matches[0].path.type: unknown value; did you mean PathPrefix?'],
    ['{matches: [{path: {type: Glob}}]}', 'matches[0].path.type: must be Exact, PathPrefix or RegularExpression'],
    [
      '{matches: [{path: {tpye: RegularExpression, value: ^/a}}]}',
      'matches[0].path.tpye: unknown field; did you mean type?',
    ],
    ['{matches: [{method: get}]}', 'matches[0].method: unknown value; did you mean GET?'],
    ['{filters: [{type: UrlRewrite, urlRewrite: {}}]}', 'filters[0].type: unknown value; did you mean URLRewrite?'],
    ['{filters: [{tpye: CORS, cors: {}}]}', 'filters[0].tpye: unknown field; did you mean type?'],
    [
      '{filters: [{type: URLRewrite, URLRewrite: {}}]}',
      'filters[0].URLRewrite: unknown field; did you mean urlRewrite?',
    ],
    [
      '{filters: [{type: CORS, maxAge: 5}]}',
      'filters[0].maxAge: belongs under spec.rules[0].filters[0].cors; indent it further',
    ],
    [
      '{filters: [{type: CORS, cors: {allowCredentials: "true"}}]}',
      'filters[0].cors.allowCredentials: must be true or false, without quotes',
    ],
    [
      '{filters: [{type: RequestRedirect, requestRedirect: {statusCode: "301"}}]}',
      'filters[0].requestRedirect.statusCode: must not be a string; remove the quotes',
    ],
  ])('%s', (fields, message) => {
    expect(messages(rule(fields))).toEqual([`spec.rules[0].${message}`])
  })

  test.each([
    [
      'v1',
      'defaultBackend: {serviceName: a, servicePort: 80}',
      /serviceName: is the v1beta1 form; .* write "service: /,
    ],
    ['v1', 'backend: {service: {name: a}}', /^spec.backend: is the v1beta1 name; .* write defaultBackend/],
    ['v1beta1', 'backend: {service: {name: a}}', /service: is the v1 form; write serviceName and servicePort/],
    ['v1beta1', 'backend: {serviceName: a, servicePort: "80"}', /servicePort: a port number takes no quotes/],
    ['v1beta1', 'backend: {serviceName: a, servicePort: n/a}', /servicePort: write a port number, or a port name/],
    ['v1beta1', 'backend: {serviceName: a, servicePort: [80]}', /must be a number or a string, not a list/],
    ['v1beta1', 'backend: {servicename: a, servicePort: 80}', /did you mean serviceName\?/],
    [
      'v1',
      'defaultBackend: {service: {name: a, port: 80}}',
      /port: must be a mapping with fields from number and name/,
    ],
    ['v1', 'defaultBackend: {service: {name: a, port: {numbr: 80}}}', /did you mean number\?/],
    [
      'v1',
      'defaultBackend: {service: {name: a}, port: {number: 80}}',
      /port: belongs under spec.defaultBackend.service/,
    ],
    [
      'v1',
      'rules: [{http: {paths: [{path: /, backend: {resource: {}}}]}}]',
      /pathType: is missing; set it to Exact, Prefix/,
    ],
    [
      'v1',
      'rules: [{http: {paths: [{path: /, pathType: PathPrefix, backend: {resource: {}}}]}}]',
      /did you mean Prefix\?/,
    ],
  ])('a %s Ingress with %s', (version, spec, message) => {
    expect(messages(ingress(`networking.k8s.io/${version}`, spec))).toEqual([expect.stringMatching(message)])
  })

  test('two listeners with one name', () => {
    const listeners = [80, 81].map((port) => ({ name: 'http', protocol: 'HTTP', port }))
    expect(messages(object(GATEWAY_V1, 'Gateway', { gatewayClassName: 'fairlead', listeners }))).toEqual([
      'spec.listeners[1].name: another listener has this name; rename one',
    ])
  })

  test('two mistakes give two problems', () => {
    expect(messages(route('{hostname: a, rules: [{backendRefs: [{name: a, prot: 80, wieght: 1}]}]}'))).toHaveLength(3)
  })

  test('a message repeats neither a value nor a control character', () => {
    const document = { ...rule('{backendRefs: [{name: a, port: hunter2}]}'), metadata: { name: '\u001b[32mweb\n' } }
    const { problems } = parseResource(document)
    expect(problems.map(({ object }) => object)).toEqual(Array(2).fill('HTTPRoute default/\\u001b[32mweb\\n'))
    expect(JSON.stringify(problems)).not.toContain('hunter2')
  })
})

describe('an invalid object', () => {
  test('has an id when its name is sure, even under a misspelt kind', () => {
    expect(parseResource(route('rule: []')).id).toBe('HTTPRoute shop/web')
    expect(parseResource(object(GATEWAY_V1, 'HttpRoute')).id).toBe('HTTPRoute shop/web')
  })

  test.each([{ name: 'web', namspace: 'shop' }, { nmae: 'web' }, { name: 'Web' }])('has none with %j', (metadata) => {
    const { outcome, id } = parseResource({ ...route('{}'), metadata })
    expect({ outcome, id }).toEqual({ outcome: 'invalid', id: undefined })
  })

  test.each([route('rule: []'), object('v1', 'HTTPRoute')])('comes with what its kind can salvage', (document) => {
    const salvage = ({ metadata }) => ({ kind: 'HTTPRoute', metadata, closed: true })
    const source = { file: 'web.yaml', lineOf: () => 7 }
    expect(parseResource(document, source, { HTTPRoute: { ...KINDS.HTTPRoute, salvage } })).toMatchObject({
      outcome: 'invalid',
      problems: [{ file: 'web.yaml', line: 7, object: 'HTTPRoute shop/web' }],
      standIn: { metadata, closed: true, source },
    })
  })
})

test('the items of a typed list take its apiVersion and kind', () => {
  const list = {
    apiVersion: 'v1',
    kind: 'List',
    items: [{ apiVersion: 'v1', kind: 'ServiceList', items: [{ metadata }] }],
  }
  expect([...objectsIn(list)]).toEqual([
    { object: { apiVersion: 'v1', kind: 'Service', metadata }, path: ['items', 0, 'items', 0] },
  ])
})
