package main

// What a crawler can only estimate, to check its estimates against.

import (
	"encoding/hex"
	"encoding/json"
	"log"
	"os"
)

// writeTruth saves how many nodes answer in the whole network, and the IDs of the liars among those that were asked.
func (d *dht) writeTruth(path string) {
	answeringNodes, liars := 0, []string{}
	for node := host(0); node.isNode(); node++ {
		if node.answers() {
			answeringNodes++
		}
	}
	for node := range d.memories {
		if node.lies() {
			liars = append(liars, hex.EncodeToString(node.id()))
		}
	}
	text, _ := json.Marshal(map[string]any{"answering_nodes": answeringNodes, "liars": liars})
	if err := os.WriteFile(path, text, 0o644); err != nil {
		log.Fatal(err)
	}
}
