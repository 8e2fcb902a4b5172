import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/** Runs the Flink SQL script on standard input in this process. scripts/flink starts it. */
public final class FlinkSql {
    /** A literal, a quoted name, a comment or any one character. */
    private static final Pattern TOKEN = Pattern.compile(
            "'[^']*'|`[^`]*`|(?<comment>--[^\\n]*|/\\*(?!\\+).*?\\*/)|.", Pattern.DOTALL);
    private static final Pattern SET =
            Pattern.compile("SET\\s+'([^']*)'\\s*=\\s*'([^']*)'", Pattern.CASE_INSENSITIVE);
    private static final Pattern QUERY =
            Pattern.compile("\\(|(SELECT|WITH|VALUES)\\b", Pattern.CASE_INSENSITIVE);

    public static void main(String[] arguments) throws Exception {
        // Flink logs to System.out, which must carry only rows.
        System.setOut(System.err);
        TableEnvironment flink = TableEnvironment.create(defaults());
        String script = new String(System.in.readAllBytes(), StandardCharsets.UTF_8);
        for (String statement : split(script)) {
            Matcher setting = SET.matcher(statement);
            if (setting.matches()) {
                flink.getConfig().set(setting.group(1), setting.group(2));
            } else if (QUERY.matcher(statement).lookingAt()) {
                print(flink.executeSql(statement));
            } else {
                flink.executeSql(statement).await();
            }
        }
        // The cluster's threads would keep the process for a while longer.
        System.exit(0);
    }

    private static EnvironmentSettings defaults() {
        Map<String, String> settings = Map.of(
                "parallelism.default", "1",
                "table.local-time-zone", "UTC",
                "rest.bind-address", "127.0.0.1",
                "jobmanager.bind-host", "127.0.0.1",
                "taskmanager.bind-host", "127.0.0.1");
        return EnvironmentSettings.newInstance()
                .inStreamingMode()
                .withConfiguration(Configuration.fromMap(settings))
                .build();
    }

    private static List<String> split(String script) {
        List<String> statements = new ArrayList<>();
        StringBuilder statement = new StringBuilder();
        for (Matcher token = TOKEN.matcher(script + "\n;"); token.find(); ) {
            if (token.group().equals(";")) {
                statements.add(statement.toString().strip());
                statement.setLength(0);
            } else {
                statement.append(token.group("comment") == null ? token.group() : " ");
            }
        }
        statements.removeIf(String::isEmpty);
        return statements;
    }

    private static void print(TableResult result) throws Exception {
        ObjectMapper json = new ObjectMapper();
        PrintStream out = new PrintStream(
                new FileOutputStream(FileDescriptor.out), true, StandardCharsets.UTF_8);
        try (CloseableIterator<Row> rows = result.collect()) {
            while (rows.hasNext()) {
                Row row = rows.next();
                String tag = row.getKind().shortString();
                out.println(tag + "\t" + json.writeValueAsString(plain(row)));
            }
        }
    }

    /** Turns rows and times into the maps and strings that JSON has. */
    private static Object plain(Object value) {
        if (value instanceof Row row) {
            Map<String, Object> fields = new LinkedHashMap<>();
            row.getFieldNames(true).forEach(name -> fields.put(name, plain(row.getField(name))));
            return fields;
        }
        if (value instanceof Object[] elements) {
            return Arrays.stream(elements).map(FlinkSql::plain).toList();
        }
        if (value instanceof LocalDateTime time) {
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time).replace('T', ' ');
        }
        return value instanceof Temporal ? value.toString() : value;
    }
}
