import { describe, expect, test } from 'vitest'
import { accessPolicy, GATEWAY, identityPolicy, onRoute } from '../identity/objects.ts'
import {
  exact,
  FOREIGN_FILTER,
  httpRoute,
  ingress,
  ingressBackend,
  mirror,
  pairs,
  prefix,
  requestHeaders,
  rule,
  service,
} from '../routing/objects.ts'
import { policy, splitRoute, trafficSplit } from '../split/objects.ts'
import { services } from '../split/offline.ts'
import { dtab, IGNORING_LIVE, k8s, Stage } from './stage.ts'

const APPS = services('v1', 'v2', 'admin')
const to = (backend, name = 'web', metadata = {}) => httpRoute(name, { rules: [rule(backend)] }, metadata)
const bornIn = (year) => ({ creationTimestamp: `${year}-01-01T00:00:00Z` })
const liveSteps = async (stage, ...question) =>
  (await stage.explain(...question)).steps.filter(({ step }) => step === 'live').map(({ message }) => message)

describe('a live object', () => {
  test('overrides the declared one of its name until it is removed, and explain says so', async () => {
    const stage = new Stage([APPS, to('v1')]).apply(to('v2'))
    expect(await stage.declare(to('admin')).shares()).toEqual({ v2: 1 })
    expect(await liveSteps(stage)).toEqual(['is live since revision 1, and overrides the declared one'])
    expect(stage.configuration.liveObjects()).toEqual([{ kind: 'HTTPRoute', overrides: true }])
    expect(stage.view.compiler.routeCount()).toBe(1)
    expect(await stage.remove('HTTPRoute default/web').shares()).toEqual({ admin: 1 })
  })

  test("keeps the declared one's age", async () => {
    const stage = new Stage([APPS, to('v1', 'old', bornIn(2020)), to('admin', 'new', bornIn(2021))])
    expect(await stage.apply(to('v2', 'new', bornIn(1999))).shares()).toEqual({ v1: 1 })
    expect(
      await stage
        .remove('HTTPRoute default/new')
        .apply(to('v2', 'old', bornIn(2030)))
        .shares(),
    ).toEqual({ v2: 1 })
  })

  test('is otherwise the youngest, whatever it claims', async () => {
    expect(await new Stage([APPS, to('v1', 'z')]).apply(to('v2', 'a', bornIn(1999))).shares()).toEqual({ v1: 1 })
    expect(await new Stage([APPS]).apply(to('v1', 'z')).apply(to('v2', 'a')).shares()).toEqual({ v1: 1 })
  })

  test('that this release cannot read hurts only itself, unless it protects something', async () => {
    const stage = new Stage([APPS, to('v1')]).apply({ ...to('v2'), spec: { future: true } })
    expect(await stage.shares()).toEqual({ v1: 1 })
    expect(stage.problems).toEqual([expect.stringMatching(/^error: HTTPRoute default\/web: spec.future/)])
    expect(await stage.apply(accessPolicy('gate', onRoute('web'), { future: true })).shares()).toEqual({ 500: 1 })
  })

  test('can be tried without a trace', () => {
    const stage = new Stage([APPS, to('v1')]).apply(to('v2'))
    const before = stage.view.compiler.table()
    const problems = stage.configuration.tryLive(stage.entries([to('typo'), dtab('/svc/default/80/v1 => !')]))
    expect(problems).toMatchObject([{ object: 'HTTPRoute default/web', message: expect.stringContaining('typo') }])
    expect([stage.view.compiler.table(), stage.problems]).toEqual([before, []])
  })
})

describe('a live change cannot lift a declared guard', () => {
  const ONLY_OFFICE = { allowFrom: ['192.0.2.0/24'] }
  const OFFICE = { clientAddress: '192.0.2.7' }
  const adminRule = { name: 'admin', ...rule('admin', prefix('/admin')) }
  const SITE = httpRoute('web', { rules: [adminRule, { name: 'rest', ...rule('v1') }] })
  const guarded = (...more) =>
    new Stage([APPS, SITE, accessPolicy('gate', onRoute('web', 'admin'), ONLY_OFFICE), ...more])

  test.for([
    ['by widening the policy', accessPolicy('gate', onRoute('web', 'admin'), { allowFrom: ['0.0.0.0/0'] })],
    ['by dropping its access', policy('TrafficPolicy', 'gate', 'HTTPRoute/web', { mesh: 'none' })],
    ['by aiming it elsewhere', accessPolicy('gate', onRoute('other'), ONLY_OFFICE)],
    ['by renaming the rule', httpRoute('web', { rules: [{ ...adminRule, name: 'open' }] })],
    ['by removing the rule', to('admin')],
    [
      'by moving its path to another rule',
      httpRoute('web', { rules: [{ ...adminRule, matches: [prefix('/x')] }, rule('admin')] }),
    ],
    ['by a route with a longer path', httpRoute('new', { rules: [rule('admin', exact('/admin/users'))] })],
    ['by a route with a hostname', httpRoute('new', { hostnames: ['app.test'], rules: [rule('admin')] })],
  ])('%s', async ([, change]) => {
    const stage = guarded().apply(change)
    expect(await stage.shares('app.test/admin/users')).toEqual({ 403: 1 })
    expect(await stage.shares('app.test/admin%2Fusers')).not.toHaveProperty('admin')
    expect(await stage.shares('app.test/admin/users', OFFICE)).toEqual({ admin: 1 })
  })

  test('by letting its path fall through to a declared route', async () => {
    const stage = guarded(to('v2', 'wide')).apply(httpRoute('web', { rules: [rule('v1', prefix('/shop'))] }))
    expect(await stage.shares('app.test/admin')).toEqual({ 403: 1 })
    expect(await stage.shares('app.test/about')).toEqual({ v2: 1 })
    expect(await liveSteps(stage, 'app.test/admin')).toEqual([expect.stringContaining('lacks a guard')])
  })

  test('by leaving out a filter or an annotation that closed the route', async () => {
    const filtered = httpRoute('web', { rules: [{ ...rule('v1'), filters: [FOREIGN_FILTER] }] })
    expect(await new Stage([APPS, filtered]).apply(to('v1')).shares()).toEqual({ 500: 1 })
    const spec = { defaultBackend: ingressBackend('v1') }
    const annotated = ingress('web', spec, { annotations: { 'nginx.ingress.kubernetes.io/auth-type': 'basic' } })
    expect(await new Stage([APPS, annotated]).apply(ingress('web', spec)).shares()).toEqual({ 500: 1 })
  })

  test('by adding the rule that a closed policy names', async () => {
    const stage = new Stage([APPS, SITE, accessPolicy('gate', onRoute('web', 'typo'), ONLY_OFFICE)])
    stage.apply(httpRoute('web', { rules: [adminRule, { name: 'typo', ...rule('v1', prefix('/x')) }] }))
    expect(await stage.shares('app.test/admin')).toEqual({ 500: 1 })
  })

  test('but a live policy can guard a rule that only the override has', async () => {
    const route = httpRoute('web', { rules: [{ ...adminRule, name: 'new' }, rule('v2')] })
    const stage = new Stage([APPS, to('v1')]).apply([route, accessPolicy('gate', onRoute('web', 'new'), ONLY_OFFICE)])
    expect([await stage.shares('app.test/admin'), await stage.shares()]).toEqual([{ 403: 1 }, { v2: 1 }])
  })

  test('but an override that keeps the guard is served, and so are the other paths', async () => {
    const stage = guarded().apply(
      httpRoute('web', { rules: [{ ...adminRule, ...rule('v2', prefix('/admin')) }, rule('v2')] }),
    )
    expect(await stage.shares('app.test/admin', OFFICE)).toEqual({ v2: 1 })
    expect(await stage.shares('app.test/admin')).toEqual({ 403: 1 })
    expect(await stage.shares('app.test/shop')).toEqual({ v2: 1 })
  })

  test('and a live policy of the same name adds to it', async () => {
    const stage = guarded().apply(accessPolicy('gate', onRoute('web'), { denyFrom: ['192.0.2.7'] }))
    expect(await stage.shares('app.test/admin', OFFICE)).toEqual({ 403: 1 })
    expect(await stage.shares('app.test/admin', { clientAddress: '192.0.2.8' })).toEqual({ admin: 1 })
    expect(stage.problems).toEqual([expect.stringContaining('can only add')])
  })

  test('explain says why the live route lost', async () => {
    const stage = guarded().apply(httpRoute('new', { rules: [rule('v2', exact('/admin/users'))] }))
    const { steps } = await stage.explain('app.test/admin/users')
    expect(steps.find(({ object }) => object === 'HTTPRoute default/new').message).toContain('cannot lift')
  })

  test('a repeated authoriser is asked once', () => {
    const gate = accessPolicy('gate', onRoute('web'), { authorizer: { url: 'http://authorizer.test/' } })
    const stage = new Stage([APPS, to('v1'), gate]).apply(
      { ...gate, spec: { ...gate.spec, mesh: 'linkerd' } },
      { scope: ['default'] },
    )
    expect(stage.view.compiler.table().routes['HTTPRoute default/web'].rules).toMatchObject([
      { policies: ['TrafficPolicy default/gate'], mesh: 'linkerd' },
    ])
  })

  const issuedBy = (issuer) => ({ mode: 'Optional', providers: [{ issuer, audiences: ['shop'] }] })

  test.for([[GATEWAY], onRoute('web')])('by a live issuer on %j', async ([target]) => {
    const staffOnly = accessPolicy('staff', onRoute('web'), { require: [{ claim: 'groups', anyOf: ['staff'] }] })
    const stage = new Stage([APPS, to('v1'), staffOnly])
    stage.apply(identityPolicy('mine', { targetRefs: [target], ...issuedBy('https://mine.test') }))
    const staff = { claims: { groups: ['staff'] } }
    expect(await stage.shares('app.test/', staff)).toEqual({ 403: 1 })
    stage.declare(identityPolicy('login', issuedBy('https://idp.test')))
    expect(await stage.shares('app.test/', staff)).toEqual({ v1: 1 })
  })

  test('by a filter that sets an identity header', async () => {
    const filters = [requestHeaders({ set: pairs({ X_User: 'root', 'x-note': 'kept' }) }), mirror('v2')]
    const stage = new Stage([APPS, to('v1'), identityPolicy('login', issuedBy('https://idp.test'))])
    const { fields, mirrors } = await stage.apply(httpRoute('web', { rules: [{ ...rule('v1'), filters }] })).decide({})
    for (const sent of [fields, mirrors[0].fields])
      expect([sent.get('x_user'), sent.get('x-note')]).toEqual([undefined, 'kept'])
  })

  test('by a live policy on the Gateway that names the same header', async () => {
    const naming = (claim) => ({ ...issuedBy('https://idp.test'), headers: [{ name: 'x-role', claim }] })
    const forAdmins = httpRoute('web', { rules: [rule('admin', { headers: [{ name: 'x-role', value: 'admin' }] })] })
    const stage = new Stage([
      APPS,
      forAdmins,
      identityPolicy('login', { targetRefs: onRoute('web'), ...naming('role') }),
    ])
    stage.apply(identityPolicy('mine', naming('nickname')))
    expect(await stage.shares('app.test/', { claims: { role: 'guest', nickname: 'admin' } })).toEqual({ 404: 1 })
  })
})

describe('a route that ignores live changes', () => {
  const pinned = () => new Stage([APPS, splitRoute('web', { v1: 1, v2: 0 }), to('v1', 'web', IGNORING_LIVE)])

  test.for([
    ['an override', to('v2')],
    ['a dtab', dtab(`/svc/default/80/v1 => ${k8s('v2')}`)],
    ['a TrafficSplit', trafficSplit('v1', { v2: 1 })],
    ['a drain', policy('TrafficPolicy', 'drain', 'Service/v1', { drain: { to: 'v2' } })],
    ['a naming', [policy('TrafficPolicy', 'names', 'HTTPRoute/web', { naming: { host: true } }), dtab('/svc => !')]],
    ['a more specific route', httpRoute('new', { hostnames: ['app.test'], rules: [rule('v2')] })],
    ['an EndpointSlice', service('v1', 4000)],
  ])('bypasses %s, which holds again once the annotation goes', async ([, change]) => {
    const stage = pinned().apply(change)
    const destination = async () => {
      const { share, backend } = await stage.decide({ host: 'app.test' })
      return `${share.backend} ${backend?.endpoints[0].port}`
    }
    expect(await destination()).toBe('default/v1:80 3000')
    stage.declare(to('v1'))
    expect(await destination()).not.toBe('default/v1:80 3000')
  })

  test('keeps the declared policies that live ones override', async () => {
    const weighing = (backends) => policy('TrafficPolicy', 'split', 'HTTPRoute/web', { weights: { backends } })
    const meshing = (mesh) => policy('TrafficPolicy', 'mesh', 'Gateway/edge', { mesh })
    const route = httpRoute('web', splitRoute('web', { v1: 1, v2: 1 }).spec, IGNORING_LIVE)
    const stage = new Stage([APPS, route, weighing({ v1: 1 }), meshing('linkerd')])
    stage.apply([weighing({ v2: 1 }), meshing('istio')])
    expect([await stage.shares(), (await stage.decide({})).winner.rule.mesh]).toEqual([{ v1: 1 }, 'linkerd'])
  })

  test('is still guarded by a live policy', async () => {
    const stage = pinned().apply(accessPolicy('block', onRoute('web'), { denyFrom: ['127.0.0.1'] }))
    expect(await stage.shares()).toEqual({ 403: 1 })
  })

  test('is reported to whoever overrides it, and a misspelt value to its owner', () => {
    expect(pinned().apply(to('v2')).problems).toEqual([expect.stringContaining('the live version has no effect')])
    const misspelt = to('v1', 'web', { annotations: { 'fairlead.dev/live': 'off' } })
    expect(new Stage([APPS, misspelt]).problems).toEqual([expect.stringContaining('its only value is "ignore"')])
  })

  test('must be declared', async () => {
    const stage = new Stage([APPS]).apply([to('v1', 'web', IGNORING_LIVE), dtab(`/svc/default/80/v1 => ${k8s('v2')}`)])
    expect(await stage.shares()).toEqual({ v2: 1 })
  })
})
