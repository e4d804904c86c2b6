import { expect, test } from 'vitest'
import { httpRoute, to } from '../../support/manifests.ts'
import { allowList, plainService, slice, syncedWatch } from './support.ts'

const route = (name, path = { value: '/' }) =>
  httpRoute(name, { rules: [{ matches: [{ path }], backendRefs: [to('app')] }] })

export function objectCases(cluster) {
  test('a change that routing does not read is no change, though a status is observed', async () => {
    const ns = await cluster.createNamespace()
    const endpoints = [{ addresses: ['10.1.0.1'] }]
    await cluster.apply([route('app'), slice('app', 'app', { endpoints })], ns)
    const watch = await syncedWatch(cluster, { namespaces: [ns] })

    const moved = [{ ...endpoints[0], nodeName: 'another' }]
    await cluster.patch('EndpointSlice', `${ns}/app`, { metadata: { annotations: { at: 'now' } }, endpoints: moved })
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{}' }
    await cluster.patch('HTTPRoute', `${ns}/app`, { metadata: { annotations, labels: { team: 'a' } } })
    const { metadata } = await cluster.patchStatus('HTTPRoute', `${ns}/app`, { parents: [] })
    await cluster.apply(slice('marker', 'app', { endpoints }), ns)

    await expect.poll(watch.has(`EndpointSlice ${ns}/marker`)).toBe(true)
    await expect
      .poll(() => watch.source.observed(`HTTPRoute ${ns}/app`))
      .toMatchObject({ resourceVersion: metadata.resourceVersion, uid: metadata.uid, status: '{"parents":[]}' })
    expect(watch.updates.slice(1).flatMap(({ changes }) => [...changes.keys()])).toEqual([`EndpointSlice ${ns}/marker`])
  })

  test('an invalid edit gives an old replica what a new one gets, and hurts no other object', async () => {
    const ns = await cluster.createNamespace()
    await cluster.apply([route('app'), route('other'), allowList('app')], ns)
    const old = await syncedWatch(cluster, { namespaces: [ns] })
    await cluster.apply(route('app', { type: 'RegularExpression', value: '(' }), ns)
    await cluster.patch('TrafficPolicy', `${ns}/app`, { access: {} })
    const objects = () =>
      old
        .problems()
        .map(({ object }) => object)
        .sort()
    await expect.poll(objects).toEqual([`HTTPRoute ${ns}/app`, `TrafficPolicy ${ns}/app`])

    expect(old.resources.get(`HTTPRoute ${ns}/app`).salvaged).toBe(true)
    expect(old.resources.get(`TrafficPolicy ${ns}/app`).broken).toBe(true)
    expect(old.changesOf(`HTTPRoute ${ns}/other`)).toEqual([0])
    expect((await syncedWatch(cluster, { namespaces: [ns] })).resources).toEqual(old.resources)

    await cluster.apply(route('app'), ns)
    await cluster.delete('TrafficPolicy', `${ns}/app`)
    await expect.poll(objects).toEqual([])
  })

  test('reads what only a cluster holds', async () => {
    const ns = await cluster.createNamespace()
    const headless = { ...plainService('headless'), spec: { clusterIP: 'None' } }
    const dtab = {
      apiVersion: 'fairlead.dev/v1alpha1',
      kind: 'Dtab',
      metadata: { name: 'spare' },
      spec: { text: '/a => /b' },
    }
    const six = { addressType: 'IPv6', ports: [{ name: 'all' }], endpoints: [{ addresses: ['fd00::1'] }] }
    const named = { addressType: 'FQDN', endpoints: [{ addresses: ['example.test'] }] }
    await cluster.apply([headless, dtab, slice('six', 'a', six), slice('empty', 'a'), slice('named', 'a', named)], ns)

    const watch = await syncedWatch(cluster, { namespaces: [ns] })
    const ids = [`Service ${ns}/headless`, 'Dtab spare', `EndpointSlice ${ns}/six`, `EndpointSlice ${ns}/empty`]
    expect([...watch.resources.keys()]).toEqual(expect.arrayContaining(ids))
    expect(watch.resources.has(`EndpointSlice ${ns}/named`)).toBe(false)
    expect(watch.problems()).toMatchObject([{ severity: 'warning', object: `EndpointSlice ${ns}/named` }])
  })

  test('keeps its objects while the API server is away, and changes none that are the same after', async () => {
    const ns = await cluster.createNamespace()
    await cluster.apply([route('app'), plainService('app')], ns)
    const watch = await syncedWatch(cluster, { namespaces: [ns], tuning: { pageSize: 2 } })

    await cluster.apiServer.stop()
    await expect.poll(watch.metrics).toContain('fairlead_kubernetes_watching{kind="HTTPRoute"} 0')
    expect(watch.source.degradation()).toBeDefined()
    await cluster.apiServer.start()
    await cluster.apply(route('after'), ns)

    await expect.poll(watch.has(`HTTPRoute ${ns}/after`)).toBe(true)
    await expect.poll(() => watch.source.degradation()).toBeUndefined()
    expect(watch.updates.slice(1).flatMap(({ changes }) => [...changes.keys()])).toEqual([`HTTPRoute ${ns}/after`])
    expect(watch.metrics()).toMatch(/fairlead_kubernetes_contact_age_seconds\{kind="HTTPRoute"\} \d/)
  })
}
