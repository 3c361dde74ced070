// The ceiling for any Node server: sends a fixed reply of an answer's size, with only the transaction id copied in.
import { createSocket } from 'node:dgram';

const reply = Buffer.from(`d1:rd2:id20:${'i'.repeat(20)}5:nodes208:${'n'.repeat(208)}5:token4:abcde1:t4:tttt1:y1:re`);
const socket = createSocket({ type: 'udp4', lookup: (address, _, found) => found(null, address, 4) });
socket.on('message', (query, from) => {
  reply.writeInt32BE(query.readInt32BE(query.length - 11), reply.length - 11);
  socket.send(reply, from.port, from.address);
});
socket.on('listening', () => console.log(`UDP port ${socket.address().port}`)).bind(0, '127.0.0.1');
