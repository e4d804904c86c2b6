import { describe, expect, test } from 'vitest'
import { mergeStatus } from '../../ingress/status/merge.ts'

const US = 'fairlead.dev/gateway-controller'
const GROUP = 'gateway.networking.k8s.io'
const THEN = '2026-01-01T00:00:00Z'
const NOW = '2026-06-01T12:00:00Z'
const ADDRESS = { type: 'IPAddress', value: '192.0.2.1' }

const yes = (type) => ({ type, status: 'True', reason: type, message: '' })
const no = (type, reason, message = '') => ({ type, status: 'False', reason, message })
const stamped = (condition, lastTransitionTime = THEN, observedGeneration = 2) => ({
  ...condition,
  lastTransitionTime,
  observedGeneration,
})
const ref = (name, more = {}) => ({ group: GROUP, kind: 'Gateway', name, ...more })
const entry = (name, controllerName = US, conditions = [stamped(yes('Accepted'))]) => ({
  parentRef: ref(name),
  controllerName,
  conditions,
})
const relations = (names, conditions = [yes('Accepted')]) => names.map((name) => ({ ref: ref(name), conditions }))
const route = (...args) => ({ of: 'route', parents: relations(...args) })
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const brief = (conditions) => conditions.map(({ type, status, reason }) => `${type}=${status} ${reason}`)

const served = [yes('Accepted'), yes('Programmed')]
const listener = { name: 'http', supportedKinds: [], attachedRoutes: 0, conditions: served }
const gateway = { of: 'gateway', gateway: 'a/b', conditions: served, listeners: [listener], attachedListenerSets: 0 }

/** Also checks that what it writes needs no second write. */
function merge(present, verdict, more = {}) {
  const placement = { addresses: [ADDRESS] }
  const findings = { verdict, placement, generation: 2, now: Date.parse(NOW) + 250, isAnothers: () => false, ...more }
  const patch = mergeStatus(present, findings)
  const stored = JSON.parse(JSON.stringify({ ...present, ...patch }))
  expect(mergeStatus(stored, { ...findings, now: findings.now + 60_000 })).toBeUndefined()
  return patch
}

describe('conditions', () => {
  const after = (present, wanted) =>
    merge({ parents: [entry('a', US, present)] }, route(['a'], wanted))?.parents[0].conditions

  test('take the generation, and keep their time while their status holds', () => {
    expect(after([stamped(no('Accepted', 'Old'), THEN, 1)], [no('Accepted', 'New')])).toEqual([
      stamped(no('Accepted', 'New')),
    ])
  })

  test('take the time when their status changes', () => {
    expect(after([stamped(no('Accepted', 'Old'))], [yes('Accepted')])).toEqual([stamped(yes('Accepted'), NOW)])
  })

  test('from a backup, with a higher generation, are corrected', () => {
    expect(after([stamped(yes('Accepted'), THEN, 9)], [yes('Accepted')])).toEqual([stamped(yes('Accepted'))])
  })

  test('of others stay in place, and ours go when they no longer hold', () => {
    const theirs = stamped(yes('DNSReady'), THEN, 1)
    const present = [stamped(yes('PartiallyInvalid')), theirs, stamped(yes('Accepted')), stamped(yes('fairlead.dev/X'))]
    expect(after(present, [yes('ResolvedRefs'), yes('Accepted')])).toEqual([
      theirs,
      stamped(yes('Accepted')),
      stamped(yes('ResolvedRefs'), NOW),
    ])
  })

  test("are at most eight, at no cost to others'", () => {
    const theirs = many(7, (index) => stamped(yes(`example.com/C${index}`)))
    expect(after(theirs, [yes('Accepted'), yes('ResolvedRefs')])).toEqual([...theirs, stamped(yes('Accepted'), NOW)])
  })

  test('have a long message cut to text that the API server keeps', () => {
    const [{ message }] = after([], [no('Accepted', 'Long', '😀'.repeat(40_000))])
    expect([message.length, message.isWellFormed(), message.at(-1)]).toEqual([2048, true, '…'])
  })
})

describe('parents and ancestors', () => {
  const theirs = entry('a', 'example.com/other', [stamped(no('Accepted', 'Theirs'), THEN, 1)])

  test('of another controller stay in place, even for the same parent', () => {
    const { parents } = merge({ parents: [entry('dropped'), theirs, entry('b')] }, route(['a', 'b']))
    expect(parents).toEqual([theirs, entry('b'), entry('a', US, [stamped(yes('Accepted'), NOW)])])
  })

  test('are right in any order, and with the defaults left out', () => {
    const parents = [{ ...entry('b'), parentRef: { name: 'b' } }, entry('a')]
    expect(merge({ parents }, route(['a', 'b']))).toBeUndefined()
  })

  test('are told apart by section and port, and never repeated', () => {
    const refs = [ref('a'), ref('a', { sectionName: 'http' }), ref('a', { port: 80 })]
    const verdict = { of: 'route', parents: [...refs, ...refs].map((ref) => ({ ref, conditions: served })) }
    expect(merge({ parents: [entry('a'), entry('a')] }, verdict).parents.map((one) => one.parentRef)).toEqual(refs)
  })

  test("go when the object is no longer ours, unless they are another Fairlead's", () => {
    const present = { parents: [entry('ours'), theirs, entry('sibling')] }
    const isAnothers = ({ name }) => name === 'sibling'
    expect(merge(present, undefined, { isAnothers })).toEqual({ parents: [theirs, entry('sibling')] })
    expect(merge({ ancestors: [{ ancestorRef: ref('a'), controllerName: US }] }, undefined)).toEqual({ ancestors: [] })
  })

  test('are not written to an object that was never ours', () => {
    expect(merge({}, undefined)).toBeUndefined()
    expect(merge({}, route([]))).toBeUndefined()
    expect(merge({ parents: [theirs] }, undefined)).toBeUndefined()
  })

  test('stop at the limits of the CRDs', () => {
    const names = many(40, String)
    expect(merge({ parents: [theirs] }, route(names)).parents).toHaveLength(32)
    const { ancestors } = merge({}, { of: 'policy', ancestors: relations(names) })
    expect(ancestors.map(({ ancestorRef }) => ancestorRef.name)).toEqual(names.slice(0, 16))
  })
})

describe('a placement', () => {
  const refusal = { addresses: [], refusal: { reason: 'InvalidParameters', message: 'no such parameters' } }
  const pending = { addresses: [], pending: { reason: 'AddressNotAssigned', message: 'no address yet' } }

  test.each([
    ['gateway', refusal, ['Accepted=False InvalidParameters', 'Programmed=False Invalid'], 'Invalid'],
    ['gateway', pending, ['Accepted=True Accepted', 'Programmed=False AddressNotAssigned'], 'Pending'],
    ['listenerSet', refusal, ['Accepted=False ParentNotAccepted', 'Programmed=False ParentNotProgrammed'], 'Invalid'],
    ['listenerSet', pending, ['Accepted=True Accepted', 'Programmed=False ParentNotProgrammed'], 'Pending'],
  ])('overrules a %s (%#)', (of, placement, expected, listenerReason) => {
    const { conditions, listeners } = merge({}, { ...gateway, of }, { placement })
    expect(brief(conditions)).toEqual(expected)
    expect(brief(listeners[0].conditions)).toEqual(['Accepted=True Accepted', `Programmed=False ${listenerReason}`])
  })

  test('hides no fault of the object itself', () => {
    const conditions = [no('Accepted', 'ListenersNotValid'), no('Programmed', 'Invalid')]
    expect(brief(merge({}, { ...gateway, conditions }, { placement: pending }).conditions)).toEqual(brief(conditions))
  })

  test('can refuse a class, whose features are sorted', () => {
    const verdict = { of: 'class', conditions: [yes('Accepted')], supportedFeatures: ['HTTPRoute', 'Gateway'] }
    const { conditions, supportedFeatures } = merge({}, verdict, { placement: refusal })
    expect(brief(conditions)).toEqual(['Accepted=False InvalidParameters'])
    expect(supportedFeatures).toEqual([{ name: 'Gateway' }, { name: 'HTTPRoute' }])
  })

  test('is waited for', () => {
    expect(merge({}, gateway, { placement: undefined })).toBeUndefined()
  })

  test('gives a Gateway at most 16 addresses, and takes them away', () => {
    const addresses = many(20, (index) => ({ type: 'IPAddress', value: `192.0.2.${index}` }))
    const present = merge({}, gateway, { placement: { addresses } })
    expect(present.addresses).toEqual(addresses.slice(0, 16))
    expect(merge(present, gateway, { placement: { addresses: [] } }).addresses).toEqual([])
  })
})

test('a Gateway is right without the empty fields that an older CRD or a Go program leaves out', () => {
  const conditions = served.map((one) => stamped(one))
  const present = { conditions, listeners: [{ name: 'http', attachedRoutes: 0, conditions }] }
  expect(merge(present, gateway, { placement: { addresses: [] } })).toBeUndefined()
})

describe('an Ingress', () => {
  const at = (...ingress) => ({ loadBalancer: { ingress } })

  test('gets addresses and host names', () => {
    const addresses = [ADDRESS, { type: 'Hostname', value: 'lb.example.com' }]
    expect(merge({ loadBalancer: {} }, { of: 'ingress' }, { placement: { addresses } })).toEqual(
      at({ ip: '192.0.2.1' }, { hostname: 'lb.example.com' }),
    )
  })

  test('that is not ours loses our addresses, and no others', () => {
    expect(merge(at({ ip: '192.0.2.1' }), undefined)).toEqual(at())
    expect(merge(at({ ip: '192.0.2.1' }, { ip: '192.0.2.2' }), undefined)).toBeUndefined()
    expect(merge(at({ ip: '192.0.2.1' }), undefined, { placement: undefined })).toBeUndefined()
  })
})
