import { expect, test } from 'vitest'
import { httpRoute, to } from '../../support/manifests.ts'
import { gateway, ingress } from '../rig.ts'
import { fairleadCrds } from '../support/controller.ts'
import {
  allowList,
  looseCrd,
  plainService,
  rbac,
  startRelay,
  startWatch,
  syncedWatch,
  withoutRight,
} from './support.ts'

const route = (name) => httpRoute(name, { rules: [{ backendRefs: [to('app')] }] })

export function discoveryCases(cluster) {
  test('runs with no CRDs, then follows the Gateway API from v1.2 to its newest versions', async () => {
    const watch = await syncedWatch(cluster)
    expect(watch.resources.has('Service default/kubernetes')).toBe(true)
    expect(watch.source.degradation()).toBeUndefined()

    await cluster.installGatewayApi({ version: 'v1.2.1', channel: 'experimental' })
    const rules = [{ backendRefs: [to('app')] }]
    const stream = {
      ...httpRoute('old', { rules }),
      apiVersion: 'gateway.networking.k8s.io/v1alpha2',
      kind: 'TLSRoute',
    }
    await cluster.apply([gateway('old'), route('old'), { ...stream, spec: { ...stream.spec, hostnames: ['a.test'] } }])
    const versions = () =>
      ['Gateway', 'HTTPRoute', 'TLSRoute'].map(
        (kind) => watch.resources.get(`${kind} default/old`)?.apiVersion.split('/')[1],
      )
    await expect.poll(versions).toEqual(['v1', 'v1', 'v1alpha2'])

    await cluster.installGatewayApi()
    await expect.poll(versions).toEqual(['v1', 'v1', 'v1'])
    expect(watch.changesOf('TLSRoute default/old')).toHaveLength(2)
    expect(watch.problems()).toEqual([])
  })

  test('stays unready while a kind of policy is served only in a version that it cannot read', async () => {
    const crd = looseCrd('fairlead.dev', 'IdentityPolicy', ['v9'])
    await cluster.installCrds(crd)
    const watch = await startWatch(cluster)
    await expect.poll(() => watch.source.degradation()).toMatch('IdentityPolicy is served only as fairlead.dev/v9')
    expect(watch.updates).toEqual([])
    await cluster.delete('CustomResourceDefinition', crd.metadata.name)
    await watch.source.synced
  })

  test('never gives a route before a policy whose CRD is newer than the last discovery', async () => {
    const watch = await syncedWatch(cluster, { tuning: { discoveryMs: 600_000 } })
    await cluster.installCrds(fairleadCrds())
    await cluster.apply([allowList('late'), route('late')])
    await expect.poll(watch.has('HTTPRoute default/late')).toBe(true)
    const [[policyAt], [routeAt]] = ['TrafficPolicy', 'HTTPRoute'].map((kind) =>
      watch.changesOf(`${kind} default/late`),
    )
    expect(policyAt).toBeLessThanOrEqual(routeAt)
  })

  test('follows a kind whose version is withdrawn, and forgets one whose CRD is deleted', async () => {
    const crd = (...served) => looseCrd('split.smi-spec.io', 'TrafficSplit', ['v1alpha2', 'v1alpha4'], served)
    await cluster.installCrds(crd('v1alpha2', 'v1alpha4'))
    const spec = { service: 'app', backends: [{ service: 'next', weight: 1 }] }
    await cluster.apply({
      apiVersion: 'split.smi-spec.io/v1alpha2',
      kind: 'TrafficSplit',
      metadata: { name: 's' },
      spec,
    })
    const relay = await startRelay(cluster)
    const watch = await syncedWatch(cluster, { relay })
    const version = () => watch.resources.get('TrafficSplit default/s')?.apiVersion
    expect(version()).toBe('split.smi-spec.io/v1alpha4')

    await cluster.installCrds(crd('v1alpha2'))
    await expect.poll(version).toBe('split.smi-spec.io/v1alpha2')
    expect(watch.changesOf('TrafficSplit default/s')).toHaveLength(2)

    relay.isOpen = false
    relay.cut()
    await cluster.delete('CustomResourceDefinition', crd().metadata.name)
    await expect.poll(() => cluster.get('CustomResourceDefinition', crd().metadata.name)).toBeUndefined()
    relay.isOpen = true
    await expect.poll(version).toBeUndefined()
    await expect.poll(() => watch.source.degradation()).toBeUndefined()
  })

  test('never takes policies that it may not read for none, and names the missing rule', async () => {
    const relay = await startRelay(cluster)
    const running = await syncedWatch(cluster, { relay })
    const restore = await withoutRight(cluster, 'trafficpolicies')
    const starting = await startWatch(cluster)
    relay.cut()
    const rule = "{apiGroups: ['fairlead.dev'], resources: [trafficpolicies], verbs: [list, watch]}"
    for (const { source } of [running, starting]) await expect.poll(() => source.degradation()).toContain(rule)

    await cluster.apply([allowList('unseen'), route('unseen'), plainService('unseen')])
    await expect.poll(running.has('Service default/unseen')).toBe(true)
    await expect.poll(running.metrics).toContain('fairlead_kubernetes_waiting_changes 1\n')
    expect(running.resources.has('HTTPRoute default/unseen')).toBe(false)
    expect(running.resources.has('TrafficPolicy default/late')).toBe(true)
    expect(starting.updates).toEqual([])

    await restore()
    await expect.poll(running.has('HTTPRoute default/unseen')).toBe(true)
    expect(running.resources.has('TrafficPolicy default/unseen')).toBe(true)
    await starting.source.synced
  })

  test('watches some namespaces with Roles alone, and reads the classes once it may', async () => {
    const [mine, other] = [await cluster.createNamespace(), await cluster.createNamespace()]
    const account = 'fairlead-system/narrow'
    const objects = JSON.parse(JSON.stringify(rbac('router-namespaced.yaml')).replaceAll('fairlead-router', 'narrow'))
    const inMine = objects.filter(({ metadata }) => metadata.namespace === 'default')
    await cluster.apply([
      objects.filter(({ kind }) => !kind.startsWith('Cluster')),
      inMine.map((object) => ({ ...object, metadata: { ...object.metadata, namespace: mine } })),
    ])
    for (const ns of ['default', mine, other])
      await cluster.apply(ingress('narrow', { '*': [['Prefix', '/n', 'app']] }), ns)

    const watch = await syncedWatch(cluster, { account, namespaces: ['default', mine] })
    const seen = [...watch.resources.keys()].filter((id) => /^(Ingress|Namespace) /.test(id))
    expect(seen.sort()).toEqual(['Ingress default/narrow', `Ingress ${mine}/narrow`])
    expect(watch.source.degradation()).toBeUndefined()
    expect(watch.lines.map(({ cause }) => cause)).toContainEqual(expect.stringContaining('[gatewayclasses]'))

    await cluster.apply(objects.filter(({ kind }) => kind.startsWith('Cluster')))
    await expect.poll(watch.has(`Namespace ${mine}`)).toBe(true)
    for (const ns of ['default', mine, other]) await cluster.delete('Ingress', `${ns}/narrow`)
  })
}
