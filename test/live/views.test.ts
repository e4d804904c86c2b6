import { describe, expect, test } from 'vitest'
import { Configuration } from '../../ingress/live/configuration.ts'
import { Overlay } from '../../ingress/live/overlay.ts'
import { idOf } from '../../ingress/resources/resource.ts'
import { toResources } from '../routing/runner/in-process.ts'
import { httpRoute, metadata, service, to } from '../support/manifests.ts'

const changes = (...objects) => new Map(toResources(objects.flat()).map((resource) => [idOf(resource), resource]))

const gateway = (name) => ({
  apiVersion: 'gateway.networking.k8s.io/v1',
  kind: 'Gateway',
  metadata: metadata(name),
  spec: { gatewayClassName: 'fairlead', listeners: [{ name: 'http', port: 80, protocol: 'HTTP' }] },
})
const routeOn = (name, backend = name) =>
  httpRoute(name, { parentRefs: [{ name }], rules: [{ backendRefs: [to(backend)] }] })
const guard = (name, kind) => ({
  apiVersion: 'fairlead.dev/v1alpha1',
  kind: 'TrafficPolicy',
  metadata: metadata(`${name}-${kind.toLowerCase()}`),
  spec: { targetRefs: [{ kind, name }], access: { allowFrom: ['10.0.0.0/8'] } },
})
const team = (name) => [
  gateway(name),
  service(name, 1),
  routeOn(name),
  guard(name, 'Gateway'),
  guard(name, 'HTTPRoute'),
]

function twoTeams() {
  const configuration = new Configuration()
  const early = configuration.open({ gateway: 'default/red' })
  configuration.declare(changes(team('red'), team('blue')), [])
  return { configuration, red: early, blue: configuration.open({ gateway: 'default/blue' }) }
}

describe('several views of one configuration', () => {
  test("a Gateway's table has nothing of another's, whenever it was opened", () => {
    const { red, blue } = twoTeams()
    expect(JSON.stringify(red.compiler.everything())).not.toContain('blue')
    expect(JSON.stringify(blue.compiler.everything()).replaceAll('blue', 'red')).toBe(
      JSON.stringify(red.compiler.everything()),
    )
    expect(Object.keys(red.compiler.table().policies)).toEqual([
      'TrafficPolicy default/red-gateway',
      'TrafficPolicy default/red-httproute',
    ])
  })

  test('only the view that a change touches hears of it', () => {
    const { configuration, red, blue } = twoTeams()
    const heard = []
    for (const view of [red, blue]) view.onDelta((delta) => heard.push([view.options.gateway, Object.keys(delta)]))
    configuration.declare(changes(service('blue', 2)), [])
    expect(heard).toEqual([['default/blue', ['backends']]])
  })

  test('a problem is new once, however many views meet it, and goes with the last of them', () => {
    const { configuration, red } = twoTeams()
    const again = configuration.open({ gateway: 'default/red' })
    const announced = []
    configuration.onChange(({ newProblems }) => announced.push(...newProblems.map(({ object }) => object)))
    configuration.declare(changes(routeOn('red', 'absent')), [])
    configuration.declare(changes(routeOn('red', 'absent')), [])
    expect(announced).toEqual(['HTTPRoute default/red'])

    red.close()
    expect(configuration.problems).toHaveLength(1)
    again.close()
    expect(configuration.problems).toEqual([])
  })
})

test('of two sources the upper one counts, and the lower one shows again when it lets go', () => {
  const overlay = new Overlay()
  const apply = (layer, value) => Object.fromEntries(overlay.apply(layer, new Map([['id', value]])))
  expect(apply('lower', 'first')).toStrictEqual({ id: 'first' })
  expect(apply('upper', 'file')).toStrictEqual({ id: 'file' })
  expect(apply('lower', 'second')).toStrictEqual({})
  expect(apply('upper', undefined)).toStrictEqual({ id: 'second' })
  expect(apply('lower', undefined)).toStrictEqual({ id: undefined })
})
