import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { encodeChange } from '../../ingress/feed/encode.ts'
import { applySplice, spliceBetween } from '../../ingress/feed/splice.ts'
import { follow, soon, startFeed, startRelay, tableSource } from './rig.ts'

const names = Array.from({ length: 30 }, (_, index) => `route-${index}`)
const routeList = fc.oneof(fc.subarray(names), fc.shuffledSubarray(names))

test('a splice turns any list into any other', async () => {
  const list = fc.oneof(routeList, fc.array(fc.constantFrom('a', 'b', 'c')))
  const property = fc.property(list, list, (before, after) => {
    expect(applySplice(before, JSON.parse(JSON.stringify(spliceBetween(before, after))))).toEqual(after)
  })
  await fc.assert(property, { seed: 6, numRuns: 2000 })
})

test('changes at both ends of a host of 5,000 routes cost a line of what changed', () => {
  const routes = Array.from({ length: 5000 }, (_, index) => `HTTPRoute shop/route-${index}`)
  const after = [...routes.slice(1, 2500), 'middle', ...routes.slice(2500), 'last']
  const [line] = encodeChange({ hosts: { web: { routes: after } } }, 1, new Map([['web', { routes }]]))
  expect(JSON.parse(line).routes).toEqual([[1, 2499], 'middle', [2500, 2500], 'last'])
})

const key = fc.constantFrom('a', 'b', 'constructor', 'é "\n\u2028')
const parts = (part) => fc.dictionary(key, fc.option(part, { freq: 4 }), { minKeys: 1, noNullPrototype: true })
const padded = fc.record({ id: fc.nat(3), size: fc.constantFrom(0, 0, 0, 20_000) })
const delta = fc.record(
  {
    hosts: parts(routeList.map((routes) => ({ port: 80, routes }))),
    routes: parts(padded.map(({ id, size }) => ({ id, text: 'ü'.repeat(size) }))),
    privateKeys: parts(fc.constantFrom('one', 'other')),
  },
  { requiredKeys: [], noNullPrototype: true },
)

const step = fc.oneof(
  { weight: 8, arbitrary: fc.record({ change: delta }) },
  { weight: 2, arbitrary: fc.constant({ settle: true }) },
  fc.constant({ cut: true }),
  fc.record({ cutAfter: fc.oneof(fc.nat(600), fc.nat(60_000)) }),
  fc.record({ replica: fc.nat(1) }),
)

/** The same for equal tables. */
const printed = (table) =>
  JSON.stringify(
    ['hosts', 'routes', 'privateKeys'].map((kind) =>
      Object.entries(table[kind] ?? {}).sort(([a], [b]) => (a < b ? -1 : 1)),
    ),
  )

test.for([1, 2, 3])(
  'through cuts, resumes and replicas, a router serves only whole tables, and the last (seed %i)',
  async (seed) => {
    const source = tableSource()
    const limits = { backlogBytes: 100_000, heartbeat: 1000 }
    const replicas = [await startFeed(source, { limits }), await startFeed(source, { limits })]
    const relay = await startRelay(replicas[0].port)
    const whole = new Set([printed({})])
    const torn = []
    const router = follow(relay, {
      hold() {
        if (!whole.has(printed(router.served()))) torn.push(router.served())
      },
    })
    const settled = () => expect.poll(() => printed(router.served()) === printed(source.everything()), soon).toBe(true)

    for (const { change, settle, cut, cutAfter, replica } of await fc.sample(step, { seed, numRuns: 120 })) {
      if (change) source.change(change)
      whole.add(printed(source.everything()))
      if (replica !== undefined) relay.to = replicas[replica].port
      if (cut || replica !== undefined) relay.cut()
      if (cutAfter !== undefined) relay.allowance = cutAfter
      await (settle ? settled() : new Promise(setImmediate))
    }
    await settled()
    expect(torn).toEqual([])
    expect(printed(router.follower.everything())).toBe(printed(source.everything()))
    expect(router.logged.filter(({ cause }) => /left out|spliced|resumed/.test(cause))).toEqual([])
    expect(replicas[0].metric('resumes_total') + replicas[1].metric('resumes_total')).toBeGreaterThan(0)
    expect(router.snapshots()).toBeGreaterThan(1)
  },
)
