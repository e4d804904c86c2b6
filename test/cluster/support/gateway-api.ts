import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, globSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseAllDocuments } from 'yaml'
import { TOOLS_FOLDER } from '../../support/tools.ts'
import { program } from './programs.ts'

const MODULE = 'sigs.k8s.io/gateway-api'

/** The SHA-256 of each release's Go module, which holds its CRDs. */
const RELEASES = {
  'v1.6.3': '7c5d0a931d6ffb3e08ac4d5318969faaa6acf25a40ad13cc5978c22117e9b64b',
  'v1.2.1': '7357b0597a4e35ae09ce3aff09bf0bbc62ae0b61720dc142385e436be0c3a879',
}

export interface GatewayApi {
  version?: keyof typeof RELEASES
  channel?: 'standard' | 'experimental'
}

const folderOf = (version: string) => join(TOOLS_FOLDER, `gateway-api-${version}`)

/** The release's admission policy is left out, as it would refuse a test's change to an older release. */
export function gatewayApiCrds({ version = 'v1.6.3', channel = 'experimental' }: GatewayApi = {}) {
  return JSON.parse(readFileSync(join(folderOf(version), `${channel}.json`), 'utf8'))
}

export async function installGatewayApi(): Promise<void> {
  for (const [version, hash] of Object.entries(RELEASES)) {
    if (!existsSync(folderOf(version))) extractCrds(version, await download(version, hash))
  }
}

async function download(version: string, hash: string): Promise<Uint8Array> {
  const proxy = process.env.GOPROXY?.split(/[,|]/).find((entry) => entry.startsWith('http'))
  const url = `${(proxy ?? 'https://proxy.golang.org').replace(/\/$/, '')}/${MODULE}/@v/${version}.zip`
  console.error(`Downloading the Gateway API ${version} CRDs into ${folderOf(version)}`)
  const response = await fetch(url)
  if (!response.ok) throw new Error(`${url} answered ${response.status}. Set GOPROXY to a proxy that has it.`)
  const zip = await response.bytes()
  const actual = createHash('sha256').update(zip).digest('hex')
  if (actual !== hash) throw new Error(`${url} has the SHA-256 ${actual}, not ${hash}.`)
  return zip
}

/** They are kept as JSON, since parsing a megabyte of YAML would slow every start. */
function extractCrds(version: string, zip: Uint8Array): void {
  mkdirSync(TOOLS_FOLDER, { recursive: true })
  const work = mkdtempSync(join(TOOLS_FOLDER, 'download-'))
  try {
    writeFileSync(join(work, 'module.zip'), zip)
    execFileSync(program('unzip'), ['-q', 'module.zip', '*/config/crd/*'], { cwd: work })
    mkdirSync(join(work, 'crds'))
    for (const channel of ['standard', 'experimental']) {
      const crds = globSync(`${MODULE}@${version}/config/crd/${channel}/*.yaml`, { cwd: work })
        .flatMap((file) => parseAllDocuments(readFileSync(join(work, file), 'utf8')).map((one) => one.toJS()))
        .filter((object) => object?.kind === 'CustomResourceDefinition')
      writeFileSync(join(work, 'crds', `${channel}.json`), JSON.stringify(crds))
    }
    renameSync(join(work, 'crds'), folderOf(version))
  } finally {
    rmSync(work, { recursive: true })
  }
}
