import { expect, test } from 'vitest'
import { httpRoute, service } from '../../support/manifests.ts'
import { ingress } from '../rig.ts'
import { until } from '../support/until.ts'
import { startReplica } from './support.ts'

export function eventCases(cluster) {
  const eventsIn = async (namespace) =>
    (await cluster.list('Event', { namespace })).filter(({ source }) => source?.component === 'fairlead')
  const eventOn = (namespace, name, wanted = 'Configuration') =>
    until(`${name} has an Event`, async () =>
      (await eventsIn(namespace)).find((one) => one.involvedObject.name === name && one.reason.startsWith(wanted)),
    )
  const broken = (name, spec) => ingress(name, { [`${name}.example.com`]: [['Prefix', '/', 'missing']] }, spec)

  test("an Ingress's problem is told once whoever leads, and again if it comes back", async () => {
    const ns = await cluster.createNamespace()
    await cluster.apply([broken('foreign', { ingressClassName: 'other' }), broken('shop')], ns)
    const first = await startReplica(cluster, ns)
    const event = await eventOn(ns, 'shop')
    expect(event).toMatchObject({ type: 'Warning', count: 1, message: expect.stringContaining('missing') })
    expect(await cluster.kubectl('describe', 'ingress', 'shop', '-n', ns)).toContain(event.message)

    first.resign()
    const second = await startReplica(cluster, ns)
    await cluster.apply(broken('later'), ns)
    await eventOn(ns, 'later')
    expect((await eventsIn(ns)).map((one) => [one.involvedObject.name, one.count])).toEqual([
      ['later', 1],
      ['shop', 1],
    ])

    await cluster.apply(service('missing'), ns)
    await until('it is mended', () => !second.configuration.problems.some(({ message }) => message === event.message))
    await cluster.delete('Service', `${ns}/missing`)
    await until(
      'it is told again',
      async () => (await cluster.get('Event', `${ns}/${event.metadata.name}`)).count === 2,
    )
  })

  test('a live override is told as it begins and ends', async () => {
    const ns = await cluster.createNamespace()
    const document = httpRoute(`${ns}/shop`, {})
    await cluster.apply(document)
    const { configuration } = await startReplica(cluster, ns)
    const id = `HTTPRoute ${ns}/shop`
    configuration.goLive(new Map([[id, { id, document, revision: 1, created: 1, author: 'ada', scope: 'admin' }]]))
    expect(await eventOn(ns, 'shop', 'LiveOverride')).toMatchObject({ type: 'Normal', reason: 'LiveOverride' })
    configuration.goLive(new Map([[id, undefined]]))
    await eventOn(ns, 'shop', 'LiveOverrideEnded')
    expect(await eventsIn(ns)).toHaveLength(2)
  })
}
