#import <Foundation/Foundation.h>

@interface NSString (Label)
- (NSString *)label;
@end
