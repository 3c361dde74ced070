package main

// Nodes and peers are not stored: each property is a hash of the seed and the host's number.

import (
	"crypto/sha1"
	"encoding"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand"
	"strings"
	"time"
)

const (
	nodeBits      = 22 // a node's number is the first bits of its ID
	cellBits      = 18 // the 16 nodes of a cell store the torrents whose hashes start like their IDs
	hostBits      = 26 // hosts past the nodes are peers
	torrentCount  = 1 << 24
	templateCount = 2048
	firstAddress  = 68 << 24
	routerAddress = 67<<24 | 1
	routerPort    = 6881
)

type host uint32
type torrent uint32

func mix(parts ...uint64) uint64 {
	state := *seed
	for _, part := range parts {
		state = (state ^ part) + 0x9e3779b97f4a7c15
		state = (state ^ state>>30) * 0xbf58476d1ce4e5b9
		state = (state ^ state>>27) * 0x94d049bb133111eb
		state ^= state >> 31
	}
	return state
}

// What a hash is drawn for, so that a host's properties are independent.
const (
	forId uint64 = iota + 1<<40
	forPort
	forRtt
	forAnswering
	forRole
	forReach
	forUtp
	forMetadata
	forSwarm
	forMember
	forKnowing
	forBucket
	forSample
	forGone
	forForgetting
	forIgnoring
	forSlyness
	forFickleness
	forListing
)

func chance(parts ...uint64) float64 { return (float64(mix(parts...)>>11) + 0.5) / (1 << 53) }

const hostMask, scatter, gather = 1<<hostBits - 1, 0x9e3779b1, 0x0e8b2f51 // scatter × gather = 1 mod 2³²

func (h host) address() uint32 {
	x := uint32(h) * scatter & hostMask
	return firstAddress + (x ^ x>>(hostBits/2))
}

func hostAt(address uint32) (host, bool) {
	x := address - firstAddress
	return host((x ^ x>>(hostBits/2)) * gather & hostMask), x <= hostMask
}

func (h host) port() uint16 { return uint16(1024 + mix(forPort, uint64(h))%64000) }
func (h host) isNode() bool { return h < 1<<nodeBits }
func (h host) cell() uint32 { return uint32(h) >> (nodeBits - cellBits) }

func (h host) compact() []byte {
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(nil, h.address()), h.port())
}

func (h host) id() []byte {
	id := make([]byte, 24)
	for word := 0; word < 3; word++ {
		binary.BigEndian.PutUint64(id[word*8:], mix(forId, uint64(h), uint64(word)))
	}
	if h.isNode() {
		binary.BigEndian.PutUint32(id, uint32(h)<<(32-nodeBits)|binary.BigEndian.Uint32(id)>>nodeBits)
	}
	return id[:20]
}

func (h host) rtt() time.Duration {
	normal := math.Sqrt2 * math.Erfinv(2*chance(forRtt, uint64(h))-1)
	return min(time.Duration(float64(*medianRtt)*math.Exp(0.9*normal)), 4*time.Second)
}

func (h host) answers() bool { return h.isNode() && chance(forAnswering, uint64(h)) < *answering }
func (h host) lies() bool    { return chance(forRole, uint64(h)) < *lying }
func (h host) samples() bool { return chance(forRole, uint64(h)) < *lying+*sampling }

func harshly(share float64, parts ...uint64) bool { return *harsh && chance(parts...) < share }

func (h host) ignoresSampling() bool {
	return !h.samples() && harshly(ignoringShare, forIgnoring, uint64(h))
}
func (h host) liesSlyly() bool  { return h.lies() && harshly(slyShare, forSlyness, uint64(h)) }
func (h host) liesOpenly() bool { return h.lies() && !h.liesSlyly() }
func (h host) hangsUp() bool    { return harshly(fickleShare/2, forFickleness, uint64(h)) }
func (h host) stalls() bool     { return !h.hangsUp() && harshly(fickleShare, forFickleness, uint64(h)) }

// isStaleAt says that the node's sample, which libtorrent keeps for 6 hours, has outlived the peers that it knew.
func (t torrent) isStaleAt(node host) bool {
	return harshly(goneShare, forGone, uint64(t)) || harshly(forgottenShare, forForgetting, uint64(node), uint64(t))
}

func (h host) takesTcp() bool    { return !h.isNode() && chance(forReach, uint64(h)) < *tcpOpen }
func (h host) refusesTcp() bool  { return chance(forReach, uint64(h)) > 0.9 }
func (h host) hasMetadata() bool { return chance(forMetadata, uint64(h)) < 0.8 }

// takesUtp says whether a uTP connection succeeds. `asked` means that the peer has just written to the dialling port.
func (h host) takesUtp(asked bool) bool {
	reach := chance(forReach, uint64(h))
	if h.isNode() || reach >= *tcpOpen && reach < *tcpOpen+*utpOnly {
		return !h.isNode()
	}
	return (reach < *tcpOpen || asked) && chance(forUtp, uint64(h)) < *openUtp
}

func anyPeer(draw uint64) host { return host(1<<nodeBits + draw%(1<<hostBits-1<<nodeBits)) }

// Half of the swarms have one peer, and one in n has n or more.
func (t torrent) swarm() []host {
	peers := make([]host, int(min(1/chance(forSwarm, uint64(t)), 200)))
	for index := range peers {
		peers[index] = anyPeer(mix(forMember, uint64(t), uint64(index)))
	}
	return peers
}

// peersKnownTo gives the part of the swarm that has announced to this node.
func (t torrent) peersKnownTo(node host) (known []host) {
	for _, peer := range t.swarm() {
		if len(known) < 50 && chance(forKnowing, uint64(node), uint64(peer)) < 0.75 {
			known = append(known, peer)
		}
	}
	return known
}

// A torrent is a template's `info` with its own number as the last key, so its hash costs one SHA-1 block.
type template struct{ head, state []byte }

var (
	templates [templateCount]template
	cellStart [1<<cellBits + 2]uint32
	byCell    = make([]torrent, torrentCount)
	hasher    = sha1.New()
)

func (t torrent) tail(into []byte) []byte {
	for shift := 28; shift >= 0; shift -= 4 {
		into = append(into, "0123456789abcdef"[t>>shift&15])
	}
	return append(into, 'e')
}

func (t torrent) info() []byte {
	return t.tail(append([]byte(nil), templates[t%templateCount].head...))
}

func (t torrent) hash(into []byte) []byte {
	hasher.(encoding.BinaryUnmarshaler).UnmarshalBinary(templates[t%templateCount].state)
	hasher.Write(t.tail(into[:0]))
	return hasher.Sum(into[:0])
}

func cellOf(id []byte) uint32          { return binary.BigEndian.Uint32(id) >> (32 - cellBits) }
func torrentsIn(cell uint32) []torrent { return byCell[cellStart[cell]:cellStart[cell+1]] }

func torrentWith(hash []byte) (torrent, bool) {
	scratch := make([]byte, 20)
	for _, t := range torrentsIn(cellOf(hash)) {
		if string(t.hash(scratch)) == string(hash) {
			return t, true
		}
	}
	return 0, false
}

func buildTorrents() {
	random := rand.New(rand.NewSource(int64(*seed)))
	for index := range templates {
		head := inventInfo(random)
		hasher.Reset()
		hasher.Write(head)
		state, _ := hasher.(encoding.BinaryMarshaler).MarshalBinary()
		templates[index] = template{head, state}
	}
	cells, scratch := make([]uint32, torrentCount), make([]byte, 20)
	for t := range cells {
		cells[t] = cellOf(torrent(t).hash(scratch))
		cellStart[cells[t]+2]++
	}
	for cell := 2; cell < len(cellStart); cell++ {
		cellStart[cell] += cellStart[cell-1]
	}
	for t, cell := range cells {
		byCell[cellStart[cell+1]] = torrent(t)
		cellStart[cell+1]++
	}
}

var words = strings.Fields("amber birch cinder delta ember fjord glade harbour islet juniper kestrel lantern meadow nettle " +
	"orchard pebble quarry river summit thistle upland valley willow yarrow берег ручей 山谷 河流")

func inventInfo(random *rand.Rand) []byte {
	word := func() string { return words[random.Intn(len(words))] }
	const pieceLength = 1 << 20
	pieces := make([]byte, 20*(2+int(min(600*math.Exp(random.NormFloat64()), 20000))))
	random.Read(pieces)
	total := len(pieces) / 20 * pieceLength
	info := dict{"name": fmt.Sprintf("%s.%s.%s.%d.mkv", word(), word(), word(), 1950+random.Intn(75)), "piece length": pieceLength, "pieces": pieces, "source": "00000000"}
	if count := int(math.Exp(random.NormFloat64()*1.6 + 0.6)); count < 2 {
		info["length"] = total
	} else {
		var files []any
		for index := 0; index < count; index++ {
			length := total / count
			if index == 0 {
				length += total % count
			}
			files = append(files, dict{"length": length, "path": []any{fmt.Sprintf("%02d %s %s.mkv", index+1, word(), word())}})
		}
		info["files"], info["name"] = files, strings.TrimSuffix(info["name"].(string), ".mkv")
	}
	encoded := encode(nil, info)
	return encoded[:len(encoded)-len("00000000e")]
}
