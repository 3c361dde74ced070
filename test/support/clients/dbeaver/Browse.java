import java.sql.*;
import java.util.*;

/** Connects, browses and reads as DBeaver does, and prints a line for each step. usage: Browse URL PASSWORD */
public class Browse {
  interface Step {
    ResultSet take() throws SQLException;
  }

  public static void main(String[] args) throws SQLException {
    try (Connection connection = DriverManager.getConnection(args[0], "default", args[1])) {
      DatabaseMetaData about = connection.getMetaData();
      System.out.println("valid\t" + connection.isValid(60));
      print("engines", () -> connection.prepareStatement("SELECT name FROM system.table_engines").executeQuery(), "name");
      print("types", about::getTypeInfo, "TYPE_NAME");
      print("table types", about::getTableTypes, "TABLE_TYPE");
      print("catalogs", about::getCatalogs, "TABLE_CAT");
      print("schemas", about::getSchemas, "TABLE_SCHEM");
      print("tables", () -> about.getTables(null, "public", "%", null), "TABLE_NAME");
      print("columns", () -> about.getColumns(null, "public", "files", "%"), "COLUMN_NAME");
      print("keys", () -> about.getPrimaryKeys(null, "public", "files"), "COLUMN_NAME");
      print("functions", () -> about.getFunctions(null, null, "uniqExact"), "FUNCTION_NAME");
      PreparedStatement sizes = connection.prepareStatement(
          "select table, sum(bytes) as table_size, sum(rows), max(modification_time), min(min_date), any(engine) "
              + "FROM system.parts WHERE database=? AND active GROUP BY table");
      sizes.setString(1, "public");
      print("sizes", sizes::executeQuery, "table");
      print("source", () -> connection.prepareStatement("SHOW CREATE TABLE public.files").executeQuery(), "statement");
      Statement page = connection.createStatement();
      page.setMaxRows(2);
      page.setQueryTimeout(50);
      print("rows", () -> page.executeQuery("SELECT x.* FROM public.torrents x ORDER BY announces DESC LIMIT 0, 200"), "name");
      print("mistake", () -> page.executeQuery("SELECT nothing FROM public.torrents"), "nothing");
    }
  }

  static void print(String name, Step step, String column) {
    List<String> values = new ArrayList<>();
    try (ResultSet rows = step.take()) {
      while (rows.next()) {
        for (int at = 1; at <= rows.getMetaData().getColumnCount(); at++) rows.getObject(at);
        values.add(rows.getString(column).replace('\n', ' '));
      }
    } catch (SQLException error) {
      values.add("failed: " + String.valueOf(error.getMessage() + " " + error.getCause()).replace('\n', ' '));
    }
    System.out.println(name + "\t" + String.join("\t", values));
  }
}
