import { createDiffieHellman, createHash, randomBytes, randomInt, type DiffieHellman } from 'node:crypto';
import { FormatError } from '../format-error.js';
import { Rc4 } from './rc4.js';

const PRIME =
  'ffffffffffffffffc90fdaa22168c234c4c6628b80dc1cd129024e088a67cc74020bbea63b139b22514a08798e3404dd' +
  'ef9519b3cd3a431b302b0a6df25f14374fe1356d6d51c245e485b576625e7ec6f44c42e9a63a36210000000000090563';
const GENERATOR = Buffer.of(2);
const KEY_BYTES = 96;
const MAX_PADDING_BYTES = 512;
/** Eight zeros, by whose encrypted form each side finds the end of the other's padding. */
const MARK_BYTES = 8;
/** The chosen method and the length of the last padding. */
const CHOICE_BYTES = 6;
const [PLAINTEXT, RC4] = [1, 2];
const DISCARDED_KEYSTREAM_BYTES = 1024;
const NOTHING = Buffer.alloc(0);

interface Session {
  outgoing: Rc4;
  incoming: Rc4;
  mark: Buffer;
}

/** The dialling side of message stream encryption (MSE). The peer chooses whether what follows is RC4 or plaintext. */
export class EncryptedStream {
  private readonly privateKey = randomBytes(20);
  private pending: Buffer = NOTHING;
  private session: Session | undefined;
  private method: number | undefined;
  private toSkip = 0;
  /** libtorrent 2.0 hangs up when the shared secret starts with a zero byte, as one in 256 does. */
  hasShortSecret = false;

  /** `firstMessage` travels inside the key exchange, which saves a round trip. */
  constructor(
    private readonly infohash: string,
    private readonly firstMessage: Buffer,
    private readonly send: (bytes: Buffer) => void,
  ) {}

  /** Whether the peer has answered with a key of its own. */
  get hasKey(): boolean {
    return this.session !== undefined;
  }

  start(): void {
    this.send(Buffer.concat([power(GENERATOR, this.privateKey), randomBytes(randomInt(MAX_PADDING_BYTES))]));
  }

  /** For use once `decrypt` has given something. Works in place. */
  encrypt(bytes: Buffer): Buffer {
    return this.session && this.method === RC4 ? this.session.outgoing.apply(bytes) : bytes;
  }

  /** The peer-protocol bytes in `chunk`, decrypted in place. Throws a `FormatError` if the peer doesn't follow MSE. */
  decrypt(chunk: Buffer): Buffer {
    if (this.method === undefined) chunk = this.negotiate(Buffer.concat([this.pending, chunk]));
    if (!this.session || this.method === undefined) return NOTHING;
    const padding = Math.min(this.toSkip, chunk.length);
    this.toSkip -= padding;
    if (this.method === RC4) this.session.incoming.apply(chunk);
    return chunk.subarray(padding);
  }

  /** Gives the bytes after the peer's choice of method, once that has arrived. */
  private negotiate(bytes: Buffer): Buffer {
    this.pending = bytes;
    if (bytes.length < KEY_BYTES) return NOTHING;
    const { incoming, mark } = (this.session ??= this.offer(bytes.subarray(0, KEY_BYTES)));
    const searched = bytes.subarray(0, KEY_BYTES + MAX_PADDING_BYTES + MARK_BYTES);
    const markAt = searched.indexOf(mark, KEY_BYTES);
    if (markAt < 0 && searched.length < bytes.length) throw new FormatError('no end to the key exchange');
    const end = markAt + MARK_BYTES + CHOICE_BYTES;
    if (markAt < 0 || bytes.length < end) return NOTHING;

    const choice = incoming.apply(bytes.subarray(end - CHOICE_BYTES, end));
    this.method = choice.readUInt32BE(0);
    this.toSkip = choice.readUInt16BE(4);
    if (this.method !== PLAINTEXT && this.method !== RC4) throw new FormatError('an encryption method not offered');
    if (this.toSkip > MAX_PADDING_BYTES) throw new FormatError('too much padding');
    this.pending = NOTHING;
    return bytes.subarray(end);
  }

  private offer(peerKey: Buffer): Session {
    const secret = power(peerKey, this.privateKey);
    this.hasShortSecret = secret[0] === 0;
    const torrent = Buffer.from(this.infohash, 'hex');
    const outgoing = keystream(sha1('keyA', secret, torrent));
    const incoming = keystream(sha1('keyB', secret, torrent));
    const mask = sha1('req3', secret);
    const maskedTorrent = sha1('req2', torrent).map((byte, at) => byte ^ mask.readUInt8(at));
    // The mark, the methods on offer, an empty padding, and the first message with its length.
    const header = Buffer.alloc(MARK_BYTES + 8);
    header.writeUInt32BE(PLAINTEXT | RC4, MARK_BYTES);
    header.writeUInt16BE(this.firstMessage.length, MARK_BYTES + 6);
    const encrypted = outgoing.apply(Buffer.concat([header, this.firstMessage]));
    this.send(Buffer.concat([sha1('req1', secret), maskedTorrent, encrypted]));
    return { outgoing, incoming, mark: incoming.apply(Buffer.alloc(MARK_BYTES)) };
  }
}

/** Creating a group tests its prime, which takes as long as a hundred key exchanges, so one is shared. */
let group: DiffieHellman | undefined;

function power(base: Buffer, exponent: Buffer): Buffer {
  group ??= createDiffieHellman(PRIME, 'hex', GENERATOR);
  group.setPrivateKey(exponent);
  try {
    return group.computeSecret(base);
  } catch {
    throw new FormatError('an invalid key');
  }
}

function sha1(label: string, ...parts: Buffer[]): Buffer {
  return parts.reduce((digest, part) => digest.update(part), createHash('sha1').update(label)).digest();
}

function keystream(key: Buffer): Rc4 {
  const stream = new Rc4(key);
  stream.apply(Buffer.allocUnsafe(DISCARDED_KEYSTREAM_BYTES));
  return stream;
}
