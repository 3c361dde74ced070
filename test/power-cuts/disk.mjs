import { execFileSync } from 'node:child_process';
import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** EXT4_IOC_SHUTDOWN with NOLOGFLUSH: nothing more reaches the device, neither data nor journal. Node has no ioctl. */
const SHUT_DOWN = "import fcntl, os, sys; fcntl.ioctl(os.open(sys.argv[1], os.O_RDONLY), 0x8004587d, b'\\2\\0\\0\\0')";

/** An ext4 file system on a loop device, in `folder`. */
export function loopDisk(folder) {
  const [image, path] = [join(folder, 'image'), join(folder, 'disk')];
  mkdirSync(path);
  writeFileSync(image, '');
  truncateSync(image, 2 ** 30);
  execFileSync('mkfs.ext4', ['-q', '-N', '200000', image]);
  const mount = () => execFileSync('mount', ['-o', 'loop', image, path]);
  const unmount = () => execFileSync('umount', [path]);
  mount();
  return {
    path,
    unmount,
    sync: () => execFileSync('sync', ['-f', path]),
    /** Another program's sync commits the journal: renames and deletions then last, and unsynced contents don't. */
    commitJournal: () => writeFileSync(join(path, 'bystander'), 'x', { flush: true }),
    cutPower() {
      execFileSync('python3', ['-S', '-c', SHUT_DOWN, path]);
      unmount();
      mount();
    },
  };
}
