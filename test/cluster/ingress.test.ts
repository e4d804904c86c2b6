// The rules are those of "Ingress" in the Kubernetes documentation, and of the API's reference.

import { request as overTls } from 'node:https'
import { describe, expect, test } from 'vitest'
import { authority, tlsSecret } from '../support/certificates.ts'
import { answerer, backend, call, ingress, installRouter } from './rig.ts'
import { useCluster } from './support/vitest.ts'
import { echoBackend, rolledOut } from './support/workloads.ts'

const cluster = await useCluster({ gatewayApi: false })
const namespace = await cluster.createNamespace()
const apply = (...objects) => cluster.apply(objects, namespace)
const APPS = ['one', 'two', 'three']
await apply(...APPS.map((name) => echoBackend(name)))
const { address } = await installRouter(cluster)
await Promise.all(APPS.map((name) => rolledOut(cluster, `${namespace}/${name}`)))

const who = (host, path) => answerer(address, host, path)
const served = (host, path, app) => expect.poll(() => who(host, path)).toBe(app)
const statusOf = async (name) => (await cluster.get('Ingress', `${namespace}/${name}`)).status.loadBalancer.ingress

let markers = 0
/** Applies Ingresses, and waits for a later one, so that it is known that the router has seen them. */
async function settle(...objects) {
  const host = `marker-${++markers}.test`
  await apply(...objects, ingress('marker', { [host]: [['Prefix', '/', 'three']] }))
  await served(host, '/', 'three')
}

describe('paths', () => {
  const prefix = (path, app = 'one') => ['Prefix', path, app]
  const exact = (path, app = 'one') => ['Exact', path, app]
  const CASES = [
    [[prefix('/')], { '/': 'one', '/any/thing': 'one' }],
    [[exact('/foo')], { '/foo': 'one', '/foo?a=b': 'one', '/bar': 404, '/foo/': 404, '/FOO': 404 }],
    [[exact('/foo/')], { '/foo': 404, '/foo/': 'one' }],
    [[prefix('/foo')], { '/foo': 'one', '/foo/': 'one', '/Foo': 404 }],
    [[prefix('/foo/')], { '/foo': 'one', '/foo/': 'one' }],
    [[prefix('/aaa/bb')], { '/aaa/bbb': 404 }],
    [[prefix('/aaa/bbb')], { '/aaa/bbb': 'one', '/aaa/bbb/': 'one', '/aaa/bbb/ccc': 'one', '/aaa/bbbxyz': 404 }],
    [[prefix('/aaa/bbb/')], { '/aaa/bbb': 'one' }],
    [
      [prefix('/'), prefix('/aaa', 'two'), prefix('/aaa/bbb', 'three')],
      { '/aaa/ccc': 'two', '/aaa/bbb': 'three', '/ccc': 'one' },
    ],
    [[prefix('/foo'), exact('/foo', 'two')], { '/foo': 'two', '/foo/bar': 'one' }],
    [[['ImplementationSpecific', '/foo', 'one']], { '/foo/bar': 'one', '/foobar': 404 }],
  ].map(([paths, expected], index) => ({ paths, expected, host: `paths-${index}.test` }))

  test.for(CASES)('$paths', async ({ paths, expected, host }) => {
    await settle(ingress('paths', { [host]: paths }))
    const answers = await Promise.all(Object.keys(expected).map(async (path) => [path, await who(host, path)]))
    expect(Object.fromEntries(answers)).toEqual(expected)
  })

  test('the longest path wins across Ingresses, and a port can be named', async () => {
    await settle(
      ingress('wide', { 'shared.test': [prefix('/')] }),
      ingress('narrow', { 'shared.test': [prefix('/api', backend('two', { name: 'http' }))] }),
    )
    expect([await who('shared.test', '/api/x'), await who('shared.test', '/x')]).toEqual(['two', 'one'])
  })
})

test('a wildcard covers one label, an exact host beats it, and a rule with no host takes the rest', async () => {
  const all = (app) => [['Prefix', '/hosts', app]]
  await settle(ingress('hosts', { '*.foo.test': all('one'), 'exact.foo.test': all('two') }))
  const hosts = ['bar.foo.test', 'BAR.foo.test:80', 'exact.foo.test', 'baz.bar.foo.test', 'foo.test']
  const answers = () => Promise.all(hosts.map((host) => who(host, '/hosts')))
  expect(await answers()).toEqual(['one', 'one', 'two', 404, 404])

  await settle(ingress('hostless', { '*': all('three') }))
  expect(await answers()).toEqual(['one', 'one', 'two', 'three', 'three'])
  expect((await call(address, 'bar.foo.test', '/hosts')).json.headers.host).toBe('bar.foo.test')
})

test('the default backend gets what no rule matches', async () => {
  await settle(ingress('fallback', { 'rules.test': [['Prefix', '/a', 'one']] }, { defaultBackend: backend('two') }))
  expect([await who('rules.test', '/a'), await who('rules.test', '/b'), await who('else.test', '/a')]).toEqual([
    'one',
    'two',
    'two',
  ])
  await settle(ingress('fallback', {}, { defaultBackend: backend('one') }))
  expect(await who('else.test', '/b')).toBe('one')
  await cluster.delete('Ingress', `${namespace}/fallback`)
  await served('else.test', '/b', 404)
})

describe('classes', () => {
  const ofClass = (name, ingressClassName, annotations) =>
    ingress(name, { [`${name}.test`]: [['Prefix', '/', 'one']] }, { ingressClassName }, annotations)

  test('only our class is served and given an address, by the field or the old annotation', async () => {
    await settle(
      ofClass('theirs', 'other'),
      ofClass('ours', 'fairlead'),
      ofClass('annotated', undefined, { 'kubernetes.io/ingress.class': 'fairlead' }),
    )
    expect([await who('ours.test'), await who('annotated.test'), await who('theirs.test')]).toEqual(['one', 'one', 404])
    await expect.poll(() => statusOf('ours')).toEqual([{ ip: address }])
    expect(await statusOf('theirs')).toBeUndefined()

    await apply(ofClass('ours', 'other'))
    await served('ours.test', '/', 404)
    await expect.poll(() => statusOf('ours')).toBeUndefined()
  })

  test('an Ingress with no class is served only while ours is the default', async () => {
    const ingressClass = (isDefault) => ({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'IngressClass',
      metadata: { name: 'fairlead', annotations: { 'ingressclass.kubernetes.io/is-default-class': String(isDefault) } },
      spec: { controller: 'fairlead.dev/ingress-controller' },
    })
    await settle(ofClass('classless', undefined))
    expect(await who('classless.test')).toBe(404)
    await apply(ingressClass(true))
    await served('classless.test', '/', 'one')
    await apply(ingressClass(false))
    await served('classless.test', '/', 404)
  })
})

test('TLS ends at the router, with the certificate for the name that the client asks for', async () => {
  const ca = authority()
  const hosts = ['a.secure.test', 'b.wild.test']
  const tls = [
    { hosts: ['a.secure.test'], secretName: 'exact' },
    { hosts: ['*.wild.test'], secretName: 'wild' },
  ]
  await apply(
    tlsSecret('exact', ca.issue('a.secure.test')),
    tlsSecret('wild', ca.issue('*.wild.test')),
    ingress('secure', { [hosts[0]]: [['Prefix', '/', 'one']], [hosts[1]]: [['Prefix', '/', 'two']] }, { tls }),
  )
  const securely = async (host) => {
    const { json, certificate } = await call(address, host, '/', { via: overTls, servername: host, ca: ca.cert })
    return [json.app, json.headers['x-forwarded-proto'], certificate.subjectAltName]
  }
  await expect.poll(() => securely(hosts[0])).toEqual(['one', 'https', 'DNS:a.secure.test'])
  expect(await securely(hosts[1])).toEqual(['two', 'https', 'DNS:*.wild.test'])
  await expect(securely('unknown.test')).rejects.toThrow(/unrecognized name/)
})

test('a backend that is missing or is no Service answers 500, and says so in an Event', async () => {
  const resource = { resource: { apiGroup: 'example.test', kind: 'Bucket', name: 'assets' } }
  const paths = [
    ['Prefix', '/missing', 'absent'],
    ['Prefix', '/bucket', resource],
    ['Prefix', '/', 'one'],
  ]
  await settle(ingress('partly', { 'partly.test': paths }))
  expect(await Promise.all(['/missing', '/bucket', '/'].map((path) => who('partly.test', path)))).toEqual([
    500,
    500,
    'one',
  ])
  await expect
    .poll(() => cluster.kubectl('describe', 'ingress', '--namespace', namespace, 'partly'))
    .toMatch(/Warning .*there is no Service test-1\/absent/)
})
