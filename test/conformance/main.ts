// npm run conformance [-- TEST… --suite-flag=value…]

import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import manifest from '../../package.json' with { type: 'json' }
import { addressIn, LOAD_BALANCER_NETWORK } from '../cluster/support/addresses.ts'
import { startCluster } from '../cluster/support/cluster.ts'
import { fairleadCrds, GATEWAY_CLASS, installController } from '../cluster/support/controller.ts'
import { flags } from '../cluster/support/daemon.ts'
import { fairleadImage, programImage } from '../cluster/support/images.ts'
import { enterSandbox, STATE_FOLDER } from '../cluster/support/sandbox.ts'
import { PROJECT_ROOT } from '../support/tools.ts'
import { compilePrograms, ECHO_BASIC } from './programs.ts'
import { type Outcome, runSuite } from './suite.ts'

const REPORT = join(import.meta.dirname, 'report.yaml')

// The suite reads which features to test from the GatewayClass's status.
const SETTINGS = {
  'gateway-class': GATEWAY_CLASS,
  'conformance-profiles': 'GATEWAY-HTTP,GATEWAY-GRPC,GATEWAY-TLS,GATEWAY-TCP,GATEWAY-UDP',
  'usable-address': addressIn(LOAD_BALANCER_NETWORK, 10),
  'unusable-address': '192.0.2.1',
  'cleanup-base-resources': false,
}

// The suite refuses to write a report with any of these empty.
const IMPLEMENTATION = {
  organization: manifest.name,
  project: manifest.name,
  version: `v${manifest.version}`,
  url: 'none',
  contact: 'none',
}

const given = process.argv.slice(2)
const picked = given.filter((word) => !word.startsWith('-'))
const suiteFlags = given.filter((word) => word.startsWith('-'))

await enterSandbox(() => {
  compilePrograms()
  if (!process.env.TEST_CLI) execFileSync(process.execPath, ['build.ts'], { cwd: PROJECT_ROOT, stdio: 'inherit' })
})

const cluster = await startCluster({
  name: ['conformance', ...picked.slice(0, 1).map(encodeURIComponent)].join('-'),
  crds: fairleadCrds(),
  images: { 'echo-basic': programImage(ECHO_BASIC), fairlead: fairleadImage(process.env.TEST_CLI ?? copyOfBuild()) },
})
console.log(`The logs of the suite, the controller and the routers are in ${cluster.logFolder}`)
await installController(cluster)

const report = join(cluster.logFolder, 'report.yaml')
const selection = picked.length > 0 ? [`-test.run=^TestConformance$/^(${picked.join('|')})$`] : []
const args = [...flags({ ...SETTINGS, ...IMPLEMENTATION, 'report-output': report }), ...selection, ...suiteFlags]
console.log('The suite first waits, for up to five minutes, until its own Gateways and backends are ready.')
const { passed, outcomes } = await runSuite(args, cluster.kubeconfig, join(cluster.logFolder, 'suite.log'))
const objects = await cluster.kubectl('get', 'gatewayclasses,gateways,services,pods,events', '-A', '-o', 'yaml')
writeFileSync(join(cluster.logFolder, 'objects.yaml'), objects)

if (given.length === 0 && outcomes.size > 0 && existsSync(report)) {
  writeFileSync(REPORT, readFileSync(report))
  console.log(`The report is in ${REPORT}`)
}
const unrun = outcomes.size === 0 && !passed ? [] : picked.filter((name) => (outcomes.get(name) ?? 'SKIP') === 'SKIP')
for (const name of unrun) {
  console.log(outcomes.has(name) ? `${name} needs a feature that is not claimed.` : `There is no test ${name}.`)
}
summarise()
process.exit(passed && unrun.length === 0 ? 0 : 1)

/** Routers start all through the run, so a build in the meantime must not reach them. */
function copyOfBuild(): string {
  const copy = join(STATE_FOLDER, 'dist')
  cpSync(join(PROJECT_ROOT, 'dist'), copy, { recursive: true })
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ type: 'module' }))
  return join(copy, 'fairlead.js')
}

function summarise(): void {
  const named = (wanted: Outcome) => [...outcomes.keys()].filter((name) => outcomes.get(name) === wanted)
  const skipped = named('SKIP').filter((name) => !name.startsWith('Mesh'))
  console.log(`${named('PASS').length} passed, ${named('FAIL').length} failed, ${named('SKIP').length} skipped.`)
  if (skipped.length > 0) console.log(`Skipped, besides the mesh tests: ${skipped.join(' ')}`)
  if (named('FAIL').length > 0) console.log(`To repeat the failures: npm run conformance -- ${named('FAIL').join(' ')}`)
  if (!passed) console.log(`The suite failed. The logs are in ${cluster.logFolder}`)
}
