import { spawn } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { atEnd, scratch } from './scratch.js';
import { root, start } from './weir.js';

/** A user's folder with these files in it. Nothing is installed there. */
export function project(files = {}) {
  const folder = scratch();
  const env = { ...process.env, WEIR_DATA: undefined, WEIR_CLICKHOUSE: undefined };
  const self = {
    folder,
    path: (...names) => join(folder, ...names),
    write(name, content) {
      mkdirSync(dirname(self.path(name)), { recursive: true });
      writeFileSync(self.path(name), content);
    },
    weir: (...args) => start(args, { cwd: folder }).ended,
    /** Runs any program there. `child` is the process. */
    run(command, args, moreEnv = {}) {
      const child = spawn(command, args, {
        cwd: folder,
        env: { ...env, ...moreEnv },
        stdio: ['ignore', 'pipe', 'pipe'],
      });
      const output = { out: '', err: '' };
      child.stdout.setEncoding('utf8').on('data', (text) => (output.out += text));
      child.stderr.setEncoding('utf8').on('data', (text) => (output.err += text));
      atEnd(() => void child.kill('SIGKILL'));
      const ended = new Promise((done) =>
        child.on('close', (code, signal) => done({ code: code ?? signal, ...output })),
      );
      return Object.assign(ended, { child, output });
    },
    /** As if Weir, RxJS and Node's types were installed in an ES module project. */
    linkPackages() {
      self.write('package.json', '{ "type": "module" }');
      mkdirSync(self.path('node_modules/@types'), { recursive: true });
      symlinkSync(root, self.path('node_modules/weir'));
      for (const name of ['rxjs', '@types/node'])
        symlinkSync(join(root, 'node_modules', name), self.path('node_modules', name));
      return self;
    },
    compile: (...args) =>
      self.run(process.execPath, [
        join(root, 'node_modules/typescript/bin/tsc'),
        ...['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node', ...args],
      ]),
  };
  for (const [name, content] of Object.entries(files)) self.write(name, content);
  return self;
}
