// Connects as Grafana's ClickHouse data source does, runs the statements on standard input, and prints their rows as JSON.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"log"
	"os"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

func main() {
	db := clickhouse.OpenDB(&clickhouse.Options{
		Addr:        []string{os.Args[1]},
		Auth:        clickhouse.Auth{Username: "default", Password: os.Args[2]},
		Protocol:    clickhouse.HTTP,
		Compression: &clickhouse.Compression{Method: clickhouse.CompressionGZIP},
		// What its "row limit" sends.
		Settings: clickhouse.Settings{"limit": 1000000},
	})
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	check(db.PingContext(ctx))
	var statements []string
	check(json.NewDecoder(os.Stdin).Decode(&statements))
	results := []any{}
	for _, statement := range statements {
		rows, err := rowsOf(ctx, db, statement)
		if err != nil {
			results = append(results, err.Error())
		} else {
			results = append(results, rows)
		}
	}
	check(json.NewEncoder(os.Stdout).Encode(results))
}

func rowsOf(ctx context.Context, db *sql.DB, statement string) ([][]any, error) {
	rows, err := db.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, _ := rows.Columns()
	all := [][]any{}
	for rows.Next() {
		row := make([]any, len(columns))
		targets := make([]any, len(columns))
		for index := range row {
			targets[index] = &row[index]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
