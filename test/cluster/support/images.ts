import { realpathSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { PROJECT_ROOT, redisServer } from '../../support/tools.ts'
import { type Image, inImage } from '../node/settings.ts'
import { program } from './programs.ts'

const NON_ROOT = 65532

/** A program with the folder that it was installed in, where its libraries are. */
export function programImage(path: string): Image {
  const folder = realpathSync(dirname(path))
  return { entrypoint: [inImage(join(folder, basename(path)))], files: [dirname(folder)] }
}

function scriptImage(script: string, folder: string): Image {
  const { entrypoint, files } = programImage(process.execPath)
  return { entrypoint: [...entrypoint, inImage(script)], files: [...files, folder], user: NON_ROOT }
}

/** `cli` is the source or a bundle. */
export function fairleadImage(cli = process.env.TEST_CLI ?? join(PROJECT_ROOT, 'dist/fairlead.js')): Image {
  const path = resolve(cli)
  return scriptImage(path, path.startsWith(`${PROJECT_ROOT}/`) ? PROJECT_ROOT : dirname(path))
}

export function standardImages(): Record<string, Image> {
  return {
    fairlead: fairleadImage(),
    echo: scriptImage(join(import.meta.dirname, '../node/echo.ts'), PROJECT_ROOT),
    node: programImage(process.execPath),
    redis: programImage(redisServer()),
    coredns: programImage(program('coredns')),
  }
}
