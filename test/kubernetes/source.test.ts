import { join } from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { connect } from '../../adapters/kubernetes/api/client.ts'
import { pathOf } from '../../adapters/kubernetes/api/paths.ts'
import { namedHolders } from '../../adapters/kubernetes/source/named-holders.ts'
import { readObject } from '../../adapters/kubernetes/source/read-object.ts'
import { endpointSlice } from '../routing/objects.ts'
import { clusterOf, edge, route } from '../status/cluster.ts'
import { tempFolder } from '../support/cli.ts'

const GATEWAY_API = 'gateway.networking.k8s.io/v1'
const metadata = { name: 'a', namespace: 'shop', uid: 'u', resourceVersion: '1' }
const read = (kind, apiVersion, body) => readObject({ metadata, ...body }, undefined, { kind, apiVersion })

describe('finding the cluster', () => {
  afterEach(() => vi.unstubAllEnvs())

  const config = (name, more = {}) =>
    JSON.stringify({
      clusters: [{ name: 'c', cluster: { server: `https://${name}.test` } }],
      contexts: [{ name, context: { cluster: 'c', namespace: name } }],
      'current-context': name,
      ...more,
    })

  test('with nothing to go by it says so, and guesses no address', async () => {
    vi.stubEnv('HOME', tempFolder().path).stubEnv('KUBECONFIG', '').stubEnv('KUBERNETES_SERVICE_HOST', '')
    await expect(connect()).rejects.toThrow('found no Kubernetes cluster')
  })

  test('of several files in KUBECONFIG, the first to have a name wins', async () => {
    const { path } = tempFolder({ one: config('one'), two: config('two') })
    vi.stubEnv('KUBECONFIG', ['missing', 'one', 'two'].map((name) => join(path, name)).join(':'))
    expect(await connect()).toMatchObject({ server: 'https://one.test', namespace: 'one' })
    expect(await connect({ context: 'two' })).toMatchObject({ server: 'https://one.test', namespace: 'two' })
  })

  test.each([
    [config('one', { 'current-context': 'gone' }), /has no context "gone"; choose one of one$/],
    [config('one', { clusters: [] }), /has no cluster "c"/],
    [config('one', { clusters: [{ name: 'c', cluster: { server: 'one.test:6443' } }] }), /write https:\/\/HOST:PORT/],
    ['users: [{token: hunter2}\nclusters: 1', /^cannot read the kubeconfig (?!.*hunter2)/s],
  ])('says what is wrong with %s', async (text, message) => {
    await expect(connect({ kubeconfig: join(tempFolder({ text }).path, 'text') })).rejects.toThrow(message)
  })
})

test.each(['', '..', 'a/b', '%2e'])('no path is made from the name "%s"', (name) => {
  expect(() => pathOf({ apiVersion: 'v1', plural: 'secrets', namespace: 'shop', name })).toThrow('cannot be a name')
})

test('a field from a newer Kubernetes is dropped from a Service, and closes a route', () => {
  const service = read('Service', 'v1', { spec: { ports: [{ port: 80, novel: 1 }], novel: 1 } })
  expect(service).toMatchObject({ problems: undefined, resource: { spec: { ports: [{ port: 80 }] } } })
  expect(JSON.stringify(service)).not.toContain('novel')
  expect(read('HTTPRoute', GATEWAY_API, { spec: { novel: 1 } }).resource.salvaged).toBe(true)
})

test.each([
  [['IPv4', 'IPv6'], true, ['10.0.0.1']],
  [['IPv6', 'IPv4'], true, ['fd00::1']],
  [['IPv6', 'IPv4'], false, ['10.0.0.1']],
  [['IPv4'], true, ['10.0.0.1', 'fd00::1']],
])('a Service of %j, whose IPv6 endpoint is ready: %s, leads to %j', (ipFamilies, ready, addresses) => {
  const ports = [{ name: 'http', port: 80 }]
  const { resource } = read('Service', 'v1', { metadata: { name: 'app' }, spec: { ipFamilies, ports } })
  const four = endpointSlice('four', 'app', ports, [{ addresses: ['10.0.0.1'] }])
  const six = endpointSlice('six', 'app', ports, [{ addresses: ['fd00::1'], conditions: { ready } }])
  const { views } = clusterOf([edge(), route('app'), resource, four, { ...six, addressType: 'IPv6' }])
  const { endpoints } = views[0].compiler.table().backends['default/app:80']
  expect(endpoints.map(({ address }) => address)).toEqual(addresses)
})

describe('the Secrets and ConfigMaps that are named', () => {
  const names = (...object) =>
    namedHolders(read(...object).resource).map(({ kind, namespace, name }) => `${kind} ${namespace}/${name}`)
  const listeners = [
    {
      name: 'l',
      port: 443,
      protocol: 'HTTPS',
      tls: { certificateRefs: [{ name: 'served' }, { name: 'x', kind: 'Vault' }] },
    },
  ]
  const trusting = (name) => ({ validation: { caCertificateRefs: [{ group: '', kind: 'ConfigMap', name }] } })

  test('by a Gateway', () => {
    const tls = {
      frontend: { default: trusting('all'), perPort: [{ port: 443, tls: trusting('one') }] },
      backend: { clientCertificateRef: { name: 'client', namespace: 'keys' } },
    }
    expect(names('Gateway', GATEWAY_API, { spec: { gatewayClassName: 'c', listeners, tls } })).toEqual([
      'Secret shop/served',
      'ConfigMap shop/all',
      'ConfigMap shop/one',
      'Secret keys/client',
    ])
  })

  test('by a ListenerSet and a BackendTLSPolicy', () => {
    const parentRef = { name: 'edge', namespace: 'infra' }
    expect(names('ListenerSet', GATEWAY_API, { spec: { parentRef, listeners } })).toEqual(['Secret shop/served'])
    const validation = { ...trusting('ca').validation, hostname: 'a.test' }
    const spec = { targetRefs: [{ kind: 'Service', name: 'a' }], validation }
    expect(names('BackendTLSPolicy', GATEWAY_API, { spec })).toEqual(['ConfigMap shop/ca'])
  })

  test('by an Ingress, less those that cannot exist', () => {
    const tls = [{ secretName: 'good' }, { secretName: '../other/key' }, { secretName: 'Upper' }, {}]
    expect(names('Ingress', 'networking.k8s.io/v1', { spec: { tls } })).toEqual(['Secret shop/good'])
  })
})
