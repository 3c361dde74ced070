// Mainline is a model of the public BitTorrent DHT behind a TUN device. Any crawler runs against it unchanged.
// README.md has its use, its assumptions and what it leaves out.
package main

import (
	"bufio"
	"container/heap"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"
)

const (
	device      = "mainline"
	crawlerHost = "81.0.0.7"
	natHost     = "81.0.0.1"
)

var (
	seed      = flag.Uint64("seed", 1, "chooses the network")
	seconds   = flag.Int("seconds", 240, "how long the command runs before it gets SIGINT")
	warmUp    = flag.Int("warm-up", 60, "seconds left out of the rates")
	behindNat = flag.Bool("nat", false, "stand behind a router with no forwarded port: nodes see its address, and only replies get in")

	answering = flag.Float64("answering", 0.55, "share of the nodes in routing tables that answer")
	sampling  = flag.Float64("sampling", 0.40, "share of the answering nodes that know BEP 51")
	lying     = flag.Float64("lying", 0.04, "share of the answering nodes that invent nodes, peers and samples")
	tcpOpen   = flag.Float64("tcp-open", 0.14, "share of the listed peers that take TCP")
	utpOnly   = flag.Float64("utp-only", 0.06, "share of the listed peers that take only uTP")
	openUtp   = flag.Float64("open-utp", 0.75, "share of the other peers that speak uTP")
	medianRtt = flag.Duration("rtt", 175*time.Millisecond, "median round trip")

	harsh   = flag.Bool("harsh", false, "add stale samples, nodes that ignore BEP 51, sly liars and fickle peers")
	openWrt = flag.Bool("openwrt", false, "keep UDP flows in the router for 60 and 180 s, not 30 and 120")

	listed = flag.Float64("list", 0, "print the hashes of this share of the torrents, to fill a store with, and exit")
	truth  = flag.String("truth", "", "at the end, write the number of answering nodes and the liars' IDs to this file")
)

// The shares that -harsh brings.
const (
	goneShare      = 0.15 // of sampled torrents: the swarm has left
	forgottenShare = 0.20 // of the others: the sampled node has lost their peers, and its neighbours may not have
	ignoringShare  = 0.30 // of the nodes without BEP 51: no reply to a request for a sample
	slyShare       = 0.50 // of liars: false only about their own samples
	fickleShare    = 0.20 // of reachable peers: half hang up on our handshake, and half say nothing
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *listed > 0 {
		listHashes(*listed)
		return
	}
	if flag.NArg() == 0 || *warmUp >= *seconds {
		log.Fatal("usage: unshare -n mainline [flags] COMMAND…   (-seconds must exceed -warm-up)")
	}
	tun := openDevice()
	buildTorrents()
	network := newNetwork(tun)

	command := exec.Command(flag.Arg(0), flag.Args()[1:]...)
	command.Stdout, command.Stderr = os.Stderr, os.Stderr
	if err := command.Start(); err != nil {
		log.Fatal(err)
	}
	exited := make(chan error, 1)
	go func() { exited <- command.Wait() }()

	var atWarmUp, atEnd counts
	lasted := false
	after(time.Duration(*warmUp)*time.Second, func() { atWarmUp = tally })
	after(time.Duration(*seconds)*time.Second, func() {
		atEnd, lasted = tally, true
		command.Process.Signal(os.Interrupt)
		after(30*time.Second, func() { command.Process.Kill() })
	})
	every(2*time.Second, network.router.sweep)
	every(30*time.Second, func() {
		log.Printf("mainline: %d torrents, %d flows opened, %d in the router", len(served), tally.FlowsOpened, len(network.router.flows))
	})
	network.run(exited)
	if !lasted {
		log.Fatalf("the command ended early: %s", command.ProcessState)
	}
	if *truth != "" {
		network.dht.writeTruth(*truth)
	}
	report(atWarmUp, atEnd, network.router.peak, command.ProcessState)
}

// listHashes prints them nearly sorted, since a store takes them fastest that way.
func listHashes(share float64) {
	buildTorrents()
	out, scratch := bufio.NewWriter(os.Stdout), make([]byte, 20)
	for _, t := range byCell {
		if chance(forListing, uint64(t)) < share {
			out.WriteString(hex.EncodeToString(t.hash(scratch)) + "\n")
		}
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}

// counts only ever grow.
type counts struct {
	Torrents, FlowsOpened, PacketsSent, BytesSent, BytesReceived int
	Queries, SampleQueries, SamplesTooSoon, Bans, Announces      int
	TcpDials, UtpDials, Transfers                                int
}

var tally counts

func report(from, to counts, routerPeak int, command *os.ProcessState) {
	span := float64(*seconds - *warmUp)
	rate := func(a, b int) float64 { return float64(int(float64(b-a)/span*10+0.5)) / 10 }
	torrents, flows := to.Torrents-from.Torrents, to.FlowsOpened-from.FlowsOpened
	cpu := command.UserTime() + command.SystemTime()
	json.NewEncoder(os.Stdout).Encode(map[string]any{
		"torrents_per_minute":     rate(from.Torrents*60, to.Torrents*60),
		"torrents_per_1000_flows": float64(torrents*10000/max(flows, 1)) / 10,
		"flows_per_second":        rate(from.FlowsOpened, to.FlowsOpened),
		"packets_per_second":      rate(from.PacketsSent, to.PacketsSent),
		"kb_sent_per_second":      rate(from.BytesSent/1000, to.BytesSent/1000),
		"kb_received_per_second":  rate(from.BytesReceived/1000, to.BytesReceived/1000),
		"router_peak":             routerPeak,
		"cpu_seconds":             float64(cpu.Milliseconds()/100) / 10,
		"peak_mb":                 command.SysUsage().(*syscall.Rusage).Maxrss / 1024,
		"totals":                  tally,
	})
}

// openDevice makes the model the only way out of a namespace that has no other.
func openDevice() *os.File {
	interfaces, _ := net.Interfaces()
	for _, each := range interfaces {
		if each.Flags&net.FlagLoopback == 0 && each.Flags&net.FlagUp != 0 {
			log.Fatalf("%s is up: run this in a network namespace of its own, with `unshare -n`", each.Name)
		}
	}
	fd, err := syscall.Open("/dev/net/tun", syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		log.Fatal("/dev/net/tun: ", err)
	}
	request := struct {
		name  [16]byte
		flags uint16
		_     [22]byte
	}{flags: syscall.IFF_TUN | syscall.IFF_NO_PI}
	copy(request.name[:], device)
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), syscall.TUNSETIFF, uintptr(unsafe.Pointer(&request))); errno != 0 {
		log.Fatal("TUNSETIFF: ", errno)
	}
	setUp := fmt.Sprintf("ip link set lo up && ip link set %[1]s txqueuelen 20000 up && ip addr add %[2]s/32 dev %[1]s && ip route add default dev %[1]s", device, crawlerHost)
	if output, err := exec.Command("sh", "-c", setUp).CombinedOutput(); err != nil {
		log.Fatalf("%s(iproute2 is needed)", output)
	}
	return os.NewFile(uintptr(fd), device)
}

// Everything runs on one goroutine, from this queue or from a packet.
type timer struct {
	at    time.Time
	order int
	run   func()
}
type timerQueue []timer

func (q timerQueue) Len() int      { return len(q) }
func (q timerQueue) Swap(a, b int) { q[a], q[b] = q[b], q[a] }
func (q *timerQueue) Push(t any)   { *q = append(*q, t.(timer)) }
func (q timerQueue) Less(a, b int) bool {
	return q[a].at.Before(q[b].at) || q[a].at.Equal(q[b].at) && q[a].order < q[b].order
}
func (q *timerQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

var (
	timers    timerQueue
	timersSet int
)

func after(delay time.Duration, run func()) {
	timersSet++
	heap.Push(&timers, timer{time.Now().Add(delay), timersSet, run})
}

func every(period time.Duration, run func()) {
	after(period, func() { run(); every(period, run) })
}

// runDue runs the timers that are due, and gives the time until the next.
func runDue() time.Duration {
	for {
		if wait := time.Until(timers[0].at); wait > 0 {
			return wait
		}
		heap.Pop(&timers).(timer).run()
	}
}
