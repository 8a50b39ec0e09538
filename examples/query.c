/* Prints: 1000 customers, all right */
#include <stdio.h>

#include "query.h"
#include "try.h"

enum { ORDERS = 30000, CUSTOMERS = 1000, SINCE = 200 };

int main(void) {
    static uint32_t customer[ORDERS];
    static uint16_t day[ORDERS];
    static int32_t cents[ORDERS];
    static int64_t wanted[CUSTOMERS];
    static query_Spending rows[CUSTOMERS];
    int64_t count = 0;
    for (uint32_t i = 0; i < ORDERS; i++) {
        customer[i] = i * 7919 % CUSTOMERS;
        day[i] = (uint16_t)(i * 31 % 365);
        cents[i] = (int32_t)(i * 613 % 9999);
        wanted[customer[i]] += day[i] >= SINCE ? cents[i] : 0;
    }

    ruda_device *device;
    TRY(ruda_device_open(NULL, &device));
    ruda_stream *stream = ruda_device_stream(device);
    void *buffers[] = {upload(stream, customer, sizeof customer), upload(stream, day, sizeof day),
                       upload(stream, cents, sizeof cents), upload(stream, rows, sizeof rows),
                       upload(stream, &count, sizeof count)};
    query_Orders orders = {buffers[0], ORDERS, buffers[1], ORDERS, buffers[2], ORDERS};

    TRY(query_spending(stream, orders, SINCE, buffers[3], CUSTOMERS, buffers[4], 1));

    TRY(ruda_download(stream, rows, buffers[3], sizeof rows));
    TRY(ruda_download(stream, &count, buffers[4], sizeof count));
    int is_right = count == CUSTOMERS;
    for (uint32_t i = 0; i < CUSTOMERS; i++)
        is_right &= rows[i].customer == i && rows[i].cents == wanted[i];
    printf("%d customers, %s\n", (int)count, is_right ? "all right" : "some wrong");
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        TRY(ruda_free(stream, buffers[i]));
    ruda_device_close(device);
    return !is_right;
}
