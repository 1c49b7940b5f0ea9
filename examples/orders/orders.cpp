#include <graphynx/graphynx.hpp>
#include <iostream>

int main() {
  try {
    gx::GraphBuilder job;
    const gx::Flow customers = job.read("customers.csv");
    job.read("orders.csv", {.types = {{"qty", gx::DType::i32}}, .rejects = "out/rejects.csv"})
        .derive("customer", "lower(trim(customer))")
        .join(customers, {.key = {"customer"}, .how = gx::JoinKind::left})
        .aggregate({"country"}, {{"orders", "count(*)"}, {"revenue", "sum(qty * price)"}})
        .sort({"revenue desc"})
        .write("out/revenue.csv")
        .as("revenue");

    const gx::Report report = gx::run(job.build(), {.device = "auto"});
    std::cout << report.rows_read << " rows read, " << report.rows_rejected << " rejected\n";
  } catch (const gx::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
